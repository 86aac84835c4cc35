#include "capsule_capture.hpp"

#include <fmt/format.h>

#include "core/random.hpp"
#include "geometry/render.hpp"
#include "geometry/solid.hpp"

namespace vrecon {
namespace {

constexpr int kCameras = 3;
constexpr int kPoses = 8;  // Played forward and backward, over and over.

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
      distances_m[i] = INFINITY;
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

}  // namespace

CapsuleCapture::CapsuleCapture() : rig_(make_rig()) {
  constexpr float kSwingPerPoseM = 0.02f;
  Random random(1);
  for (int p = 0; p < kPoses; ++p) poses_.push_back(record(make_figure(kSwingPerPoseM * float(p)), rig_, random));
}

FrameSet CapsuleCapture::frame(int number) const {
  return {.number = number, .views = poses_[std::abs(number % (2 * kPoses - 2) - (kPoses - 1))].views};
}

}  // namespace vrecon
