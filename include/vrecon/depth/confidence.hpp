#pragma once

#include <vrecon/core/settings.hpp>
#include <vrecon/depth/depth_map.hpp>
#include <vrecon/geometry/device_mesh.hpp>

namespace vrecon {

struct ConfidenceOptions {
  float max_gap_m = 0.016f;  ///< A measured depth this far from a vertex gives it no confidence.
  float rise_per_m = 125;    ///< Confidence rises this fast as the gap closes, and so reaches 1 at a gap of 8 mm.

  Settings settings() { return {{"max_gap_m", &max_gap_m, 0, 0.1}, {"rise_per_m", &rise_per_m, 0, 1e6}}; }
};

/// Returns each vertex's confidence: 1 where a camera measured the surface at it, and 0 where it is only inferred. The
/// mesh and the maps must be in one frame and on one device. Link vrecon::core.
Buffer<float> compute_confidence(const DeviceMesh& mesh, std::span<const DepthMap> maps,
                                 const ConfidenceOptions& options = {});

}  // namespace vrecon
