#pragma once

#include <vrecon/core/error.hpp>
#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// Returns the faces' weights rounded to powers of the root of 2, so that they form a few regions of equal weight. If
/// none are given, all are 1. Throws an Error unless there is one for each face, within the limits.
inline std::vector<float> round_face_weights(const Mesh& mesh, std::span<const float> weights) {
  constexpr float kMostWeight = 1000;
  std::vector<float> rounded(mesh.faces.size(), 1);
  if (!weights.empty() && weights.size() != rounded.size())
    throw Error("there are {} weights; expected one for each of the {} faces", weights.size(), rounded.size());
  for (std::size_t f = 0; f < weights.size(); ++f) {
    if (!(weights[f] >= 1 / kMostWeight && weights[f] <= kMostWeight))
      throw Error("face {} has the weight {:g}; expected {:g} to {:g}", f, weights[f], 1 / kMostWeight, kMostWeight);
    if (weights[f] != 1) rounded[f] = std::exp2(std::round(2 * std::log2(weights[f])) / 2);
  }
  return rounded;
}

}  // namespace vrecon
