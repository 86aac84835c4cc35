#pragma once

#include "core/random.hpp"
#include "implicit/color_features.hpp"
#include "samples/sample.hpp"

namespace vrecon {

/// ColorNet's inputs for some vertices of a reconstructed clip, and what it should answer.
struct ColorExample {
  /// Each vertex has a row of features for this many photos. The rows of missing photos are 0.
  static constexpr int kPhotos = 4;
  static constexpr std::int64_t kValuesPerVertex = std::int64_t{kPhotos} * kColorFeatures;

  std::vector<float> features;
  std::vector<Vec3> corrections;  ///< Each is a vertex's true colour less its plain blend, in kColorUnit.

  /// Reconstructs the clip's middle frame, and looks at it through photos with a real rig's faults: unequal exposure,
  /// noise, any background, and a few millimetres of misregistration. The result is empty if the cameras see too
  /// little for a mesh. `weights_folder` holds the GeoNet to use, if not the one that comes with vrecon.
  static ColorExample make(const Sample& clip, const std::optional<Path>& weights_folder, Random& random);
};

}  // namespace vrecon
