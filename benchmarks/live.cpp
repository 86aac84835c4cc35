// Usage: live_benchmark cpu|cuda
//
// Prints the frames a second, and the time from the last input to its mesh, for three cameras of 640 x 576 pixels.
// It must build with the GPU targets alone, which lack the simulator. So its figure is made of capsules, and is
// recorded before the clock starts.
#include <fmt/format.h>

#include <iostream>
#include <vrecon/core/parallel.hpp>
#include <vrecon/core/progress.hpp>
#include <vrecon/reconstructor.hpp>

#include "core/random.hpp"
#include "core/statistics.hpp"
#include "geometry/render.hpp"
#include "geometry/solid.hpp"

namespace vrecon {
namespace {

constexpr int kCameras = 3;
constexpr int kPoses = 8;  // These are played forward and backward, over and over.

struct Capsule {
  Vec3 from_m, to_m;
  float radius_m;

  float distance_m(const Vec3& p) const {
    const float along = clamp((p - from_m).dot(to_m - from_m) / (to_m - from_m).squaredNorm(), 0, 1);
    return (p - from_m - along * (to_m - from_m)).norm() - radius_m;
  }
};

/// Makes a figure as tall as a person, and with as much surface. Its hands and feet swing out by `swing_m`.
Mesh make_figure(float swing_m) {
  constexpr float kVoxelM = 0.008f;
  const Capsule trunk{.from_m = {0, 1, 0}, .to_m = {0, 1.3f, 0}, .radius_m = 0.18f};
  const Capsule head{.from_m = {0, 1.55f, 0}, .to_m = {0, 1.65f, 0}, .radius_m = 0.1f};
  std::vector<Capsule> parts = {trunk, head};
  for (const float side : {-1.0f, 1.0f}) {
    const Capsule leg{
        .from_m = {0.1f * side, 0.9f, 0}, .to_m = {0.2f * side, 0.09f, side * swing_m}, .radius_m = 0.09f};
    const Capsule arm{
        .from_m = {0.2f * side, 1.4f, 0}, .to_m = {0.55f * side, 0.9f, -side * swing_m}, .radius_m = 0.055f};
    parts.insert(parts.end(), {leg, arm});
  }
  const auto distances = [&](std::span<const Vec3> points_m, float /*reach*/, std::span<float> distances_m) {
    for (std::size_t i = 0; i < points_m.size(); ++i) {
      distances_m[i] = kFar;
      for (const Capsule& part : parts) distances_m[i] = std::min(distances_m[i], part.distance_m(points_m[i]));
    }
  };
  return mesh_solid(Box(Vec3(-0.7f, -0.1f, -0.4f), Vec3(0.7f, 1.9f, 0.4f)), kVoxelM, distances);
}

Rig make_rig() {
  constexpr float kRadiusM = 2.2f, kHeightM = 1.2f;
  const Vec3 target_m(0, 0.9f, 0);
  Rig rig{.up = Vec3::UnitY()};
  for (int c = 0; c < kCameras; ++c) {
    const float angle = 2 * kPi * float(c) / kCameras;
    const Vec3 eye_m(kRadiusM * std::sin(angle), kHeightM, kRadiusM * std::cos(angle));
    rig.cameras.push_back({.name = fmt::format("cam{}", c),
                           .world_from_depth = look_at(eye_m, target_m, Vec3::UnitY()),
                           .depth = {.width = 640, .height = 576, .fx = 504, .fy = 504, .cx = 320, .cy = 288}});
  }
  return rig;
}

/// Renders noisy depth in millimetres, masks, and a colour pattern that varies with position.
FrameSet record(const Mesh& mesh, const Rig& rig, Random& random) {
  constexpr float kNoiseM = 0.002f;
  FrameSet frame;
  for (const Camera& camera : rig.cameras) {
    const Image<Fragment> fragments = rasterize(mesh, camera.depth_viewpoint());
    const int width = fragments.width, height = fragments.height;
    View& view =
        frame.views.emplace_back(View{.depth = {width, height}, .mask = {width, height}, .color = {width, height}});
    for (std::size_t i = 0; i < fragments.pixels.size(); ++i) {
      const Fragment& fragment = fragments.pixels[i];
      if (fragment.face < 0) continue;
      const Vec3& corner_m = mesh.vertices[mesh.faces[fragment.face][0]];
      view.depth.pixels[i] = std::uint16_t(1000 * (fragment.depth_m + random.normal(kNoiseM)));
      view.mask.pixels[i] = 1;
      view.color.pixels[i] = to_rgb(128 + 90 * (20 * corner_m.array()).sin());
    }
  }
  return frame;
}

struct Timing {
  double frames_per_second = 0;
  double median_push_s = 0;
  std::vector<StageTime> stages;  ///< These are the stages of one of the last frames.
};

Timing time_reconstruction(const Rig& rig, std::span<const FrameSet> poses, const ReconstructorOptions& options) {
  constexpr int kWarmUpFrames = 4;
  const int frames = options.device == Device::kCuda ? 300 : 30;
  Reconstructor reconstructor(rig, options);
  Timing timing;
  std::vector<double> pushes_s;
  Stopwatch clock;
  for (int number = 0; number < kWarmUpFrames + frames; ++number) {
    if (number == kWarmUpFrames) clock.lap();
    const int pose = std::abs(number % (2 * kPoses - 2) - (kPoses - 1));
    FrameSet frame{.number = number, .views = poses[pose].views};
    const Stopwatch push;
    const std::vector<FrameResult> results = reconstructor.push(std::move(frame));
    if (number >= kWarmUpFrames) pushes_s.push_back(push.seconds());
    if (!results.empty()) timing.stages = results[0].times;
  }
  timing.frames_per_second = frames / clock.seconds();
  timing.median_push_s = quantile(pushes_s, 0.5f);
  return timing;
}

void measure(Device device) {
  constexpr float kSwingPerPoseM = 0.02f;
  const Rig rig = make_rig();
  Random random(1);
  std::vector<FrameSet> poses(kPoses);
  for (int p = 0; p < kPoses; ++p) poses[p] = record(make_figure(kSwingPerPoseM * float(p)), rig, random);

  fmt::print(
      "| On {} | Frames at once | Frames a second | ms from the last input to a mesh |\n| --- | --- | --- | --- |\n",
      name_of(device, kDeviceNames));
  std::string stages;
  for (const auto& [name, preset] : kPresetNames) {
    ReconstructorOptions options = preset_options(preset);
    options.device = device;
    const Timing single = time_reconstruction(rig, poses, options);
    fmt::print("| {} | 1 | {:.1f} | {:.1f} |\n", name, single.frames_per_second, 1000 * single.median_push_s);
    stages += fmt::format("\nOne frame's stages with the preset {}, in ms:", name);
    for (const auto& [stage, seconds] : single.stages) stages += fmt::format(" {} {:.1f}", stage, 1000 * seconds);

    // With several frames at once, the time of a push says nothing about the delay.
    const int at_once = std::clamp(thread_count(), 2, 4);
    options.frames_at_once = at_once;
    fmt::print("| {} | {} | {:.1f} |  |\n", name, at_once, time_reconstruction(rig, poses, options).frames_per_second);
  }
  fmt::print("{}\n\n", stages);
}

}  // namespace
}  // namespace vrecon

int main(int argc, char** argv) try {
  using vrecon::Device;
  vrecon::measure(vrecon::resolve(argc > 1 && std::string_view(argv[1]) == "cuda" ? Device::kCuda : Device::kCpu));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
