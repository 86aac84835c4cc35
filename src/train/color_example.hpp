#pragma once

#include "core/random.hpp"
#include "samples/sample.hpp"

namespace vrecon {

/// Vertices of a reconstructed clip, as ColorNet meets them, and what it should answer.
struct ColorExample {
  static constexpr int kPhotos = 4;  ///< Rows for each vertex. Those of missing photos are 0.

  std::vector<float> features;
  std::vector<Vec3> corrections;  ///< The true colour less the plain blend, in kColorUnit.

  /// Reconstructs the clip's middle frame, and looks at it through photos with a real rig's faults: unequal exposure,
  /// noise, any background, and a few millimetres of misregistration.
  static ColorExample make(const Sample& clip, const std::optional<Path>& weights_folder, Random& random);
};

}  // namespace vrecon
