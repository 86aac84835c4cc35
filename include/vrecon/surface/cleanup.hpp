#pragma once

#include <vrecon/core/mesh.hpp>
#include <vrecon/sensor/depth_map.hpp>

namespace vrecon {

/// Rates a vertex: 1 where a camera measured the surface at it, falling to 0 a centimetre or two away.
struct RateVertices {
  DepthViews views;
  const Vec3* vertices_m = nullptr;
  float* confidence = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    float best = 0;
    for (int v = 0; v < views.count && best < 1; ++v) {
      const Vec3 seen = views.all[v].crop.locate(vertices_m[i]);
      for (int corner = 0; corner < 4 && seen.z() > 0; ++corner) {
        const float measured_m = views.all[v].depth_m(int(seen.x()) + corner % 2, int(seen.y()) + corner / 2);
        if (measured_m > 0) best = clamp((0.016f - fabsf(measured_m - seen.z())) / 0.008f, best, 1);
      }
    }
    confidence[i] = best;
  }
};
void rate_vertices(Mesh& mesh, std::span<const DepthMap> maps);

/// Removes the parts of a closed, rated mesh that are cavities, that are smaller than a walnut, or that hardly any
/// camera measured. A thrown ball and a second person stay.
void remove_specks(Mesh& mesh);

/// Moves each vertex `step` of the way to the mean of its neighbours.
struct RelaxVertices {
  const Vec3* input = nullptr;
  const int* starts = nullptr;  ///< As in Adjacency.
  const int* neighbours = nullptr;
  float step = 0;
  Vec3* output = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    Vec3 sum = Vec3::Zero();
    for (int n = starts[i]; n < starts[i + 1]; ++n) sum += input[neighbours[n]] - input[i];
    output[i] = input[i] + sum * (step / float(starts[i + 1] - starts[i]));
  }
};

/// Taubin's smoothing, which does not shrink, on a closed mesh.
void smooth(Mesh& mesh, const Adjacency& adjacency);

}  // namespace vrecon
