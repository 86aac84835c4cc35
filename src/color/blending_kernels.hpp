#pragma once

#include "color/blending.hpp"
#include "core/team.hpp"

/// The steps of coloring.hpp.
namespace vrecon {

using Weighted = Eigen::Vector4f;  ///< A weighted colour, and the weight.

inline constexpr float kSeenWeight = 0.01f;

VRECON_HOST_DEVICE inline Weighted weighted(const Vec3& color, float weight) {
  return weight * Weighted(color.x(), color.y(), color.z(), 1);
}
VRECON_HOST_DEVICE inline Vec3 mean_of(const Weighted& sum) { return sum.head<3>() * (1 / sum.w()); }

/// How much brighter, as a logarithm, one photo is than another where both see the surface.
struct CompareExposures {
  static constexpr int kLooks = 20000;

  const ColorSample *first = nullptr, *second = nullptr;
  int count = 0;
  Eigen::Vector4f* ratios = nullptr;  ///< Room for kLooks, each with its share.
  Eigen::Vector4f* result = nullptr;  ///< Gets the ratio, and its weight.

  template <class Team>
  VRECON_HOST_DEVICE void operator()(const Team& team) const {
    const int stride = 1 + count / kLooks, looks = (count + stride - 1) / stride;
    team.each(looks, [&](int i) {
      const ColorSample &a = first[i * stride], &b = second[i * stride];
      const float both = a.weight < b.weight ? a.weight : b.weight;
      ratios[i].setZero();
      if (both < kSeenWeight || a.sharp.cwiseMax(b.sharp).maxCoeff() > 250) return;
      // Dark pixels have noisy ratios. The offset keeps a black channel finite.
      for (int c = 0; c < 3; ++c) ratios[i][c] = logf((a.sharp[c] + 2) / (b.sharp[c] + 2));
      ratios[i].w() = both * clamp((a.sharp + b.sharp).sum() / 450, 0, 1);
    });
    // Where the two show different sides of a pattern's edge the ratio is anything, so outliers fade out.
    constexpr std::array<float, 4> kScales = {1, 0.3f, 0.15f, 0.1f};
    Weighted sum(0, 0, 0, 1);
    for (const float scale : kScales) {
      const Vec3 log_ratio = mean_of(sum);
      sum = team_sum(team, looks, Weighted(0, 0, 0, 0), [&](int i) {
        const Vec3 ratio = ratios[i].head<3>();
        return weighted(ratio, ratios[i].w() * square(scale) / (square(scale) + (ratio - log_ratio).squaredNorm()));
      });
      sum.w() += 1e-9f;
    }
    const float weight = sum.w() * float(stride) * kLooks / float(count + 1);
    if (!team.leads()) return;
    result->head<3>() = mean_of(sum);
    // A thin strip at the edge of both views shows sheen and misregistration more than exposure.
    result->w() = weight * square(weight / (weight + 5));
  }
};

struct ScaleColorSamples {
  ColorSample* glimpses = nullptr;
  Vec3 gain;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    glimpses[i].sharp.array() *= gain.array();
    glimpses[i].soft.array() *= gain.array();
  }
};

/// What the steps of blend_photos share.
struct Blending {
  static constexpr int kUnreached = 1 << 30;

  AdjacencyView fans;
  int count = 0;
  Weighted* sums = nullptr;    ///< Of the photos.
  Weighted* colors = nullptr;  ///< Each with a weight of 1.
  int* rings = nullptr;        ///< How many edges away the nearest vertex is that a photo sees.
  int* queue = nullptr;        ///< Room for every vertex, and then its length.
};

struct SumColorSamples : Blending {
  ColorSamplesView glimpses;

  VRECON_HOST_DEVICE void operator()(std::int64_t v) const {
    Weighted sum = weighted(Vec3::Constant(128), 1e-9f);
    for (int p = 0; p < glimpses.count; ++p) sum += weighted(glimpses.photos[p][v].sharp, glimpses.photos[p][v].weight);
    sums[v] = sum;
    colors[v] = sum * (1 / sum.w());
    rings[v] = sum.w() >= kSeenWeight ? 0 : kUnreached;
  }
};

/// Gives each vertex that no photo sees the mean of the ring of vertices before it. Then it lists in the queue all that
/// photos see badly.
struct SpreadColors : Blending {
  template <class Team>
  VRECON_HOST_DEVICE void operator()(const Team& team) const {
    int& length = queue[count];
    const auto reach = [&](int v, int ring) {
      if (team.lower(rings[v], ring) == kUnreached) queue[team.add(length, 1)] = v;
    };
    team.each(1, [&](int) { length = 0; });
    team.each(count, [&](int v) {
      for (int n = fans.starts[v]; n < fans.starts[v + 1] && atomic_load(rings[v]) == kUnreached; ++n) {
        if (atomic_load(rings[fans.neighbours[n]]) == 0) reach(v, 1);
      }
    });
    for (int ring = 1, begin = 0, end = length; begin < end; ++ring, begin = end, end = length) {
      team.sync();  // All have read the length.
      team.each(end - begin, [&](int i) {
        const int v = queue[begin + i];
        Weighted around = 1e-6f * colors[v];
        for (int n = fans.starts[v]; n < fans.starts[v + 1]; ++n) {
          const int next = fans.neighbours[n], its = atomic_load(rings[next]);
          if (its < ring) around += colors[next];
          if (its == kUnreached) reach(next, ring + 1);
        }
        colors[v] = around * (1 / around.w());
      });
    }
    team.sync();
    team.each(1, [&](int) { length = 0; });
    team.each(count, [&](int v) {
      if (sums[v].w() < 4 * kSeenWeight) queue[team.add(length, 1)] = v;
    });
  }
};

/// Takes the vertices in the queue.
struct RelaxColors : Blending {
  Weighted* relaxed = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const int v = queue[i];
    Weighted around = (1 / kSeenWeight) * sums[v] + 0.1f * colors[v];
    for (int n = fans.starts[v]; n < fans.starts[v + 1]; ++n) around += colors[fans.neighbours[n]];
    relaxed[v] = around * (1 / around.w());
  }
};

struct RoundColors {
  const Weighted* colors = nullptr;
  Rgb* rounded = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t v) const { rounded[v] = to_rgb(colors[v].head<3>()); }
};

}  // namespace vrecon
