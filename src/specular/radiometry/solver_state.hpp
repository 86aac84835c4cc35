#pragma once

#include <vrecon/core/device.hpp>
#include <vrecon/specular/radiometry.hpp>

#include "specular/environment/lookup.hpp"

namespace vrecon::specular {

/// Returns the median of gain over exposure. If no exposure is known then only the hue can be found, and its brightest
/// channel is taken to be 1.
Vec3 estimate_tint(const Radiometry& radiometry);

struct PhotoTones {
  Image<Vec4> image;         ///< The photo divided by `gain`, blurred, and turned into tones.
  Vec3 gain = Vec3::Zero();  ///< The view's gain at that time, from which it may since have moved a little.
  float blur_px = 0;
  Vec4 ceiling = Vec4::Ones();  ///< The tones at which the photo is clipped.
};

/// A solver's own copy of a model, with the photos as tones.
struct SolverState : Model {
  Device device = Device::kCpu;   ///< Candidate normals are scored here.
  bool inter_reflections = true;  ///< If this is false, every reflection is assumed to reach the environment.
  std::vector<PhotoTones> tones = std::vector<PhotoTones>(views.of_object.size());

  /// Recomputes the tones of each view whose blur differs from this, or whose gain has moved by more than a little.
  void update_tones(float blur_px);
};

}  // namespace vrecon::specular
