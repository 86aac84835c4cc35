#pragma once

#include <vrecon/geometry/mesh.hpp>

/// How far one mesh is from another. Link vrecon::core.
///
///     const double chamfer_mm = compare(result, truth).chamfer_mm;
namespace vrecon {

struct ComparisonOptions {
  int samples = 100000;  ///< On each mesh.

  /// Measure to the other mesh's samples, as Function4D does, instead of to its triangles. On a person the gaps
  /// between samples alone add about 2 mm.
  bool point_to_point = false;
};

struct Comparison {
  double p2s_mm = 0;              ///< The mean distance from the result to the truth.
  double chamfer_mm = 0;          ///< The mean of that and its reverse.
  double normal_consistency = 0;  ///< The mean |cosine| between a sample's face and the nearest face, both ways.
  double normal_error_deg = 0;    ///< The mean of that angle.
  double fscore_5mm = 0;          ///< The harmonic mean of the shares of each mesh within 5 mm of the other.
};

/// The same meshes always give the same figures. Throws if either has no area.
Comparison compare(const Mesh& result, const Mesh& truth, const ComparisonOptions& options = {});

}  // namespace vrecon
