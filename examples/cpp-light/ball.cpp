// ball [OUT.ply]: reconstructs a ball from depth images that it computes itself, where a real program would ask a
// camera's SDK.
#include <cmath>
#include <iostream>
#include <numbers>
#include <vrecon/io/ply_file.hpp>
#include <vrecon/reconstructor.hpp>

namespace {

constexpr int kCameras = 3;
constexpr float kRadiusM = 0.25f;
constexpr float kDistanceM = 2;

/// Returns a ring of cameras that look at the origin.
vrecon::Rig make_rig() {
  const vrecon::Vec3 up = vrecon::Vec3::UnitY();
  vrecon::Rig rig{.up = up};
  for (int i = 0; i < kCameras; ++i) {
    const float angle_rad = 2 * std::numbers::pi_v<float> * float(i) / kCameras;
    const vrecon::Vec3 eye_m(kDistanceM * std::sin(angle_rad), 0, kDistanceM * std::cos(angle_rad));
    rig.cameras.push_back({.name = "cam" + std::to_string(i),
                           .depth_unit_m = 0.001f,
                           .world_from_depth = vrecon::look_at(eye_m, vrecon::Vec3::Zero(), up),
                           .depth = {.width = 320, .height = 288, .fx = 500, .fy = 500, .cx = 159.5f, .cy = 143.5f}});
  }
  return rig;
}

/// Returns the depth image and the mask of a ball at the origin.
vrecon::View view_ball(const vrecon::Camera& camera) {
  const vrecon::Lens& lens = camera.depth;
  const vrecon::Vec3 center_m = camera.world_from_depth.inverse() * vrecon::Vec3::Zero();
  vrecon::View view{.depth = {lens.width, lens.height}, .mask = {lens.width, lens.height}};
  for (int y = 0; y < lens.height; ++y) {
    for (int x = 0; x < lens.width; ++x) {
      // The depth z is the nearer solution of |z ray - center| = radius.
      const vrecon::Vec3 ray = lens.ray(float(x), float(y));
      const float along = ray.dot(center_m);
      const float discriminant = along * along - ray.squaredNorm() * (center_m.squaredNorm() - kRadiusM * kRadiusM);
      if (discriminant < 0) continue;
      const float depth_m = (along - std::sqrt(discriminant)) / ray.squaredNorm();
      view.depth(x, y) = std::uint16_t(std::lround(depth_m / camera.depth_unit_m));
      view.mask(x, y) = 1;
    }
  }
  return view;
}

}  // namespace

int main(int argc, char** argv) try {
  const vrecon::Rig rig = make_rig();
  vrecon::FrameSet frame;
  for (const vrecon::Camera& camera : rig.cameras) frame.views.push_back(view_ball(camera));

  // With a window of one frame, each push returns that frame's result.
  vrecon::Reconstructor reconstructor(rig, {.window = 1, .voxel_m = 0.01f});
  for (const vrecon::FrameResult& result : reconstructor.push(frame)) {
    std::cout << 1000 * volume_m3(result.mesh) << " litres, " << count_open_edges(result.mesh) << " open edges\n";
    if (argc > 1) vrecon::write_ply(argv[1], result.mesh);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
