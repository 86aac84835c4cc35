#pragma once

#include <vrecon/depth/depth_map.hpp>

#include <vrecon/geometry/device_mesh.hpp>

namespace vrecon {

/// Sets each vertex's confidence: 1 where a camera measured the surface at it, falling to 0 a centimetre or two away.
void compute_confidence(DeviceMesh& mesh, std::span<const DepthMap> maps);

/// Sets one vertex's confidence from the best of the four pixels around it in each view.
struct RateVertices {
  /// A measured depth this far from the vertex gives no confidence.
  static constexpr float kMaxGapM = 0.016f;

  /// The confidence rises this fast as the gap closes, and so reaches 1 at a gap of 8 mm.
  static constexpr float kConfidencePerM = 125;

  DepthViews views;
  const Vec3* vertices_m = nullptr;
  float* confidence = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    float best = 0;
    for (int v = 0; v < views.count && best < 1; ++v) {
      const Vec3 seen = views.all[v].crop.locate(vertices_m[i]);
      if (seen.z() == 0) continue;
      // A pixel without depth holds 0, and so is far from the vertex too.
      float gap_m = kMaxGapM;
      VRECON_UNROLL
      for (int corner = 0; corner < 4; ++corner) {
        const float measured_m = views.all[v].depth_m(int(seen.x()) + corner % 2, int(seen.y()) + corner / 2);
        gap_m = clamp(fabsf(measured_m - seen.z()), 0, gap_m);
      }
      best = clamp((kMaxGapM - gap_m) * kConfidencePerM, best, 1);
    }
    confidence[i] = best;
  }
};

}  // namespace vrecon
