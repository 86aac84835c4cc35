#pragma once

#include <vrecon/camera/frame.hpp>

#include "core/random.hpp"
#include "rays/ray_scene.hpp"

namespace vrecon {

/// What a depth camera and its mask get wrong. The defaults are a good time-of-flight camera.
struct SensorModel {
  bool stereo = false;          ///< Noise grows with the square of depth, instead of following the time-of-flight law.
  float noise_scale = 1;        ///< The law's standard deviation is multiplied by this.
  float noise_blur_px = 0.6f;   ///< Neighbouring pixels' noise is alike over this distance.
  float bias_m = 0.0006f;       ///< The size of a smooth error that is the same in every frame.
  float flying_rate = 0.3f;     ///< The share of pixels on a depth edge that land between the two surfaces.
  float edge_loss_rate = 0.3f;  ///< The share of pixels on a depth edge that are lost.
  float grazing_rad = 1.36f;    ///< Half the returns are lost at this angle of incidence.
  float dark_level = 0;         ///< Returns are lost on colours darker than about this, out of 255.
  float patch_loss = 0;         ///< How much is lost in random patches, from 0 (nothing) to 1.
  float mask_growth_px = 0;     ///< The mask is too large by this much, or too small if it is negative.
  float mask_wobble_px = 0;     ///< The mask's outline wanders by this much.

  /// A time-of-flight camera sees a surface as further away the more it slants, by up to this much, which rounds edges.
  float edge_rounding_m = 0;
  float disparity_step_per_m = 0;  ///< A structured-light camera rounds 1 / depth to multiples of this.
  float mask_opening_px = 0;       ///< The mask loses whatever is too thin to hold a disc of this radius.

  /// Returns a camera whose only error is the rounding of depth to its unit.
  static SensorModel perfect();

  /// Returns a typical stereo camera, whose noise is smoother and whose edges are worse.
  static SensorModel stereo_camera();

  /// Draws a camera for training, which may be better or much worse than the defaults. Its masks are exact.
  static SensorModel random(Random& random);
};

/// Cameras see a mesh without colours in this grey.
inline constexpr Rgb kUnpaintedColor = {180, 180, 180};

/// Returns the depth, mask and colour that a camera records of `mesh`, which `scene` must hold. `camera_seed` fixes the
/// errors that stay the same from frame to frame.
View record(const Mesh& mesh, const RayScene& scene, const Camera& camera, const SensorModel& sensor,
            std::uint32_t camera_seed, Random& random);

}  // namespace vrecon
