#pragma once

#include <vrecon/camera/frame.hpp>

#include "core/random.hpp"
#include "rays/ray_scene.hpp"

namespace vrecon {

/// What a depth camera and its mask get wrong. The defaults are a good time-of-flight camera.
struct SensorModel {
  bool stereo = false;          ///< Noise grows with the square of depth, instead of following the time-of-flight law.
  float noise_scale = 1;        ///< Times the law's standard deviation.
  float noise_blur_px = 0.6f;   ///< Neighbouring pixels' noise is alike over this distance.
  float bias_m = 0.0006f;       ///< A smooth error that is the same in every frame.
  float flying_rate = 0.3f;     ///< The share of pixels on a depth edge that land between the two surfaces.
  float edge_loss_rate = 0.3f;  ///< The share of them that are lost.
  float grazing_rad = 1.36f;    ///< Half the returns are lost at this angle of incidence.
  float dark_level = 0;         ///< Returns are lost on colours darker than about this, out of 255.
  float patch_loss = 0;         ///< From 0 to 1: how much is lost in random patches.
  float mask_growth_px = 0;     ///< Negative shrinks the mask.
  float mask_wobble_px = 0;     ///< The mask's outline wanders by this much.

  static SensorModel perfect();
  static SensorModel stereo_camera();

  /// Anything from better than the defaults to as rough as a badly registered real camera.
  static SensorModel random(Random& random);
};

inline constexpr Rgb kUnpaintedColor = {180, 180, 180};  ///< What cameras see of a mesh without colours.

/// Records `mesh`, which `scene` must hold. `camera_seed` fixes the errors that stay the same from frame to frame.
View record(const Mesh& mesh, const RayScene& scene, const Camera& camera, const SensorModel& sensor,
            std::uint32_t camera_seed, Random& random);

/// Throws unless a scene with these bounds can be in metres, and fit inside a ring of cameras.
void check_scene_size(const Box& box_m);

struct RingOptions {
  int cameras = 3;
  float radius_m = 2.2f;
  float irregularity =
      0.3f;  ///< 0 is an even, level ring; at 1, angles, heights and distances vary as on a hurried set.
  Lens lens = {640, 576, 504, 504, 319.5f, 287.5f};
};

/// Cameras around `center_m`, looking at it, with Y up.
Rig make_ring(const Vec3& center_m, const RingOptions& options, Random& random);

/// Moves each camera as a calibration error would, by about `error_m` at `subject_m`.
void miscalibrate(Rig& rig, const Vec3& subject_m, float error_m, Random& random);

}  // namespace vrecon
