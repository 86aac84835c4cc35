#pragma once

#include <vrecon/depth/confidence.hpp>

namespace vrecon {

/// Sets one vertex's confidence from the best of the four pixels around it in each view.
struct RateVertices {
  ConfidenceOptions options;
  DepthViews views;
  const Vec3* vertices_m = nullptr;
  float* confidence = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    float best = 0;
    for (int v = 0; v < views.count && best < 1; ++v) {
      const Vec3 seen = views.all[v].crop.locate(vertices_m[i]);
      if (seen.z() == 0) continue;
      // A pixel without depth holds 0, and so is far from the vertex too.
      float gap_m = options.max_gap_m;
      VRECON_UNROLL
      for (int corner = 0; corner < 4; ++corner) {
        const float measured_m = views.all[v].depth_m(int(seen.x()) + corner % 2, int(seen.y()) + corner / 2);
        gap_m = clamp(fabsf(measured_m - seen.z()), 0, gap_m);
      }
      best = clamp((options.max_gap_m - gap_m) * options.rise_per_m, best, 1);
    }
    confidence[i] = best;
  }
};

}  // namespace vrecon
