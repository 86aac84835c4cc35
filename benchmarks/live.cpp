// live_benchmark cpu|cuda: frames a second, and the time from the last input to its mesh, for three 640 x 576 cameras.
// It needs only the GPU targets, so its figure is made of capsules, and is recorded before the clock starts.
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

constexpr int kPoses = 8;

/// As tall as a person, and with as much surface.
Mesh figure(float swing_m) {
  struct Limb {
    Vec3 from_m, to_m;
    float radius_m;
  };
  std::vector<Limb> limbs = {{{0, 1, 0}, {0, 1.3f, 0}, 0.18f}, {{0, 1.55f, 0}, {0, 1.65f, 0}, 0.1f}};
  for (const float side : {-1.0f, 1.0f}) {
    limbs.push_back({{0.1f * side, 0.9f, 0}, {0.2f * side, 0.09f, side * swing_m}, 0.09f});
    limbs.push_back({{0.2f * side, 1.4f, 0}, {0.55f * side, 0.9f, -side * swing_m}, 0.055f});
  }
  return mesh_solid({Vec3(-0.7f, -0.1f, -0.4f), Vec3(0.7f, 1.9f, 0.4f)}, 0.008f,
                    [&](std::span<const Vec3> points, float, std::span<float> distances) {
                      std::ranges::transform(points, distances.begin(), [&](const Vec3& p) {
                        float least = kFar;
                        for (const auto& [from, to, radius] : limbs) {
                          const float along = clamp((p - from).dot(to - from) / (to - from).squaredNorm(), 0, 1);
                          least = std::min(least, (p - from - along * (to - from)).norm() - radius);
                        }
                        return least;
                      });
                    });
}

FrameSet record(const Mesh& mesh, const Rig& rig, Random& random) {
  FrameSet frame;
  for (const Camera& camera : rig.cameras) {
    const Image<Fragment> seen = rasterize(mesh, camera.depth_viewpoint());
    View& view =
        frame.views.emplace_back(View{{seen.width, seen.height}, {seen.width, seen.height}, {seen.width, seen.height}});
    for (std::size_t i = 0; i < seen.pixels.size(); ++i) {
      if (seen.pixels[i].face < 0) continue;
      view.depth.pixels[i] = std::uint16_t(1000 * (seen.pixels[i].depth_m + random.normal(0.002f)));
      view.mask.pixels[i] = 1;
      view.color.pixels[i] = to_rgb(128 + 90 * (20 * mesh.vertices[mesh.faces[seen.pixels[i].face][0]].array()).sin());
    }
  }
  return frame;
}

void measure(Device device) {
  Rig rig{.up = Vec3::UnitY()};
  for (int c = 0; c < 3; ++c) {
    const float angle = 2 * kPi * float(c) / 3;
    const Pose pose = look_at({2.2f * std::sin(angle), 1.2f, 2.2f * std::cos(angle)}, {0, 0.9f, 0}, Vec3::UnitY());
    rig.cameras.push_back({fmt::format("cam{}", c), 0.001f, pose, {640, 576, 504, 504, 320, 288}});
  }
  Random random(1);
  std::vector<FrameSet> poses(kPoses);
  for (int p = 0; p < kPoses; ++p) poses[p] = record(figure(0.02f * float(p)), rig, random);

  fmt::print(
      "| Device | Frames at once | Frames a second | ms from the last input to a mesh |\n| --- | --- | --- | --- |\n");
  std::vector<StageTime> stages;
  for (const int at_once : {1, std::clamp(thread_count(), 2, 4)}) {
    constexpr int kWarmUp = 4;
    const int frames = device == Device::kCuda ? 300 : 30;
    Reconstructor reconstructor(rig, {.device = device, .frames_at_once = at_once});
    std::vector<double> pushes;
    Stopwatch clock;
    for (int number = 0; number < kWarmUp + frames; ++number) {
      if (number == kWarmUp) clock.lap();
      FrameSet frame{number, poses[std::abs(number % (2 * kPoses - 2) - (kPoses - 1))].views};
      const Stopwatch push;
      const std::vector<FrameResult> results = reconstructor.push(std::move(frame));
      if (number >= kWarmUp) pushes.push_back(push.seconds());
      if (at_once == 1 && !results.empty()) stages = results[0].times;
    }
    fmt::print("| {} | {} | {:.1f} | {} |\n", name_of(device, kDeviceNames), at_once, frames / clock.seconds(),
               at_once == 1 ? fmt::format("{:.1f}", 1000 * quantile(pushes, 0.5f)) : "");
  }
  fmt::print("\nOne frame's stages, in ms:");
  for (const auto& [stage, seconds] : stages) fmt::print(" {} {:.1f}", stage, 1000 * seconds);
  fmt::print("\n\n");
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
