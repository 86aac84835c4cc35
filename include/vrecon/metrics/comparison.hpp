#pragma once

#include <vrecon/geometry/mesh.hpp>

/// @file
/// Measures how far one mesh is from another. Link vrecon::core.
///
///     const double chamfer_mm = compare(result, truth).chamfer_mm;

namespace vrecon {

struct ComparisonOptions {
  int samples = 100000;  ///< The number of points spread over each mesh.

  /// If set, distances are measured to the other mesh's samples, as Function4D does, instead of to its triangles. On a
  /// person the gaps between samples alone then add about 2 mm.
  bool point_to_point = false;
};

struct Comparison {
  double p2s_mm = 0;              ///< The mean distance from the result to the truth (point to surface).
  double chamfer_mm = 0;          ///< The mean of that distance and the one from the truth to the result.
  double normal_consistency = 0;  ///< The mean |cosine| between a sample's face and the nearest face, both ways.
  double normal_error_deg = 0;    ///< The mean of the angle between those faces.
  double fscore_5mm = 0;          ///< The harmonic mean of the shares of each mesh within 5 mm of the other.
};

/// Compares a mesh with the truth, both in metres. The same meshes always give the same figures. Throws an Error if
/// either has no area.
Comparison compare(const Mesh& result, const Mesh& truth, const ComparisonOptions& options = {});

}  // namespace vrecon
