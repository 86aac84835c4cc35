#include "synth/camera_ring.hpp"

#include <vrecon/core/error.hpp>

namespace vrecon {

void check_scene_size(const Box& box_m) {
  constexpr float kSmallestM = 0.02f, kLargestM = 5;
  if (const float size_m = box_m.sizes().maxCoeff(); !(size_m > kSmallestM && size_m <= kLargestM)) {
    throw Error("the scene is {:g} m across; expected metres, from {:g} to {:g}", size_m, kSmallestM, kLargestM);
  }
}

Rig make_ring(const Vec3& center_m, const RingOptions& options, Random& random) {
  constexpr float kHeightM = 0.25f;  // An even ring is this far above the centre.

  if (options.cameras < 1 || options.cameras > kMaxCameras) {
    throw Error("{} cameras were asked for; expected 1 to {}", options.cameras, kMaxCameras);
  }
  Rig rig;
  rig.up = Vec3::UnitY();
  const float jitter = options.irregularity;
  const float start_rad = random.uniform(0, 2 * kPi);
  for (int i = 0; i < options.cameras; ++i) {
    const float even_rad = start_rad + 2 * kPi * float(i) / float(options.cameras);
    const float angle_rad = even_rad + jitter * random.uniform(-0.4f, 0.4f);
    const float radius_m = options.radius_m * (1 + jitter * random.uniform(-0.15f, 0.25f));
    const float height_m = kHeightM + jitter * random.uniform(-0.6f, 0.9f);
    const Vec3 eye_m = center_m + Vec3(radius_m * std::sin(angle_rad), height_m, radius_m * std::cos(angle_rad));
    const Vec3 target_m = center_m + random.normal3(0.1f * jitter);
    const Vec3 up = Vec3::UnitY() + random.normal3(0.05f * jitter);
    rig.cameras.push_back(
        {.name = fmt::format("cam{}", i), .world_from_depth = look_at(eye_m, target_m, up), .depth = options.lens});
  }
  return rig;
}

void miscalibrate(Rig& rig, const Vec3& subject_m, float error_m, Random& random) {
  // The turn about the subject moves points at this distance, such as a head or feet, by about the error.
  constexpr float kLeverM = 0.8f;
  for (Camera& camera : rig.cameras) {
    const Vec3 shift_m = random.normal3(error_m / 2);
    const Eigen::Quaternionf turn = random.turn(error_m / kLeverM);
    camera.world_from_depth =
        Eigen::Translation3f(subject_m + shift_m) * turn * Eigen::Translation3f(-subject_m) * camera.world_from_depth;
  }
}

}  // namespace vrecon
