#pragma once

#include "color/blending.hpp"
#include "core/team.hpp"

/// The steps of balance_photos and blend_photos.
namespace vrecon {

/// A weighted sum of three-channel values, followed by the sum of the weights.
using WeightedSum = Eigen::Vector4f;

VRECON_HOST_DEVICE inline WeightedSum weighted(const Vec3& value, float weight) {
  return weight * WeightedSum(value.x(), value.y(), value.z(), 1);
}
VRECON_HOST_DEVICE inline Vec3 mean_of(const WeightedSum& sum) { return sum.head<3>() * (1 / sum.w()); }

/// Returns the mean, followed by a weight of 1.
VRECON_HOST_DEVICE inline WeightedSum normalised(const WeightedSum& sum) { return sum * (1 / sum.w()); }

/// A vertex counts as seen if its samples have this much weight.
inline constexpr float kSeenWeight = 0.01f;

/// A vertex whose samples have this much weight keeps their colour, whatever is spread to it.
inline constexpr float kWellSeenWeight = 0.025f;

/// How much brighter one photo is than another where both see the surface.
struct ExposureRatio {
  Vec3 log_ratio = Vec3::Zero();
  float weight = 0;
};

/// Finds the ExposureRatio of two photos: the robust mean m of their vertices' log ratios r_i, which minimises the sum
/// of w_i log(1 + |r_i - m|^2 / scale^2) by reweighting while the scale shrinks. It must be robust: where the photos
/// show different sides of a pattern's edge, the ratio can be anything.
struct CompareExposures {
  static constexpr int kMaxVertices = 8000;  ///< Of a larger mesh, it compares evenly spread vertices.

  const ColorSample *first = nullptr, *second = nullptr;
  int vertex_count = 0;
  Eigen::Vector4f* ratios = nullptr;  ///< Scratch memory for kMaxVertices of r_i, each followed by w_i.
  ExposureRatio* result = nullptr;

  template <class Team>
  VRECON_HOST_DEVICE void operator()(const Team& team) const {
    constexpr std::array<float, 4> kRobustScales = {1, 0.3f, 0.15f, 0.1f};
    constexpr float kThinOverlap = 5;          // In vertices of full weight, ...
    constexpr float kNominalVertices = 20000;  // ... out of this many.

    const int stride = 1 + vertex_count / kMaxVertices, compared = (vertex_count + stride - 1) / stride;
    team.each(compared, [&](int i) { compare(first[i * stride], second[i * stride], ratios[i]); });

    WeightedSum sum(0, 0, 0, 1);
    for (const float scale : kRobustScales) {
      const Vec3 mean = mean_of(sum);
      sum = team_sum(team, compared, WeightedSum(0, 0, 0, 0), [&](int i) {
        const Vec3 ratio = ratios[i].head<3>();
        return weighted(ratio, ratios[i].w() * square(scale) / (square(scale) + (ratio - mean).squaredNorm()));
      });
      sum.w() += 1e-9f;
    }

    // The overlap is scaled to a mesh of kNominalVertices. A thin one counts for even less than its size, since a strip
    // at the edge of both views shows sheen and misregistration more than exposure.
    const float overlap = sum.w() * float(stride) * kNominalVertices / float(vertex_count + 1);
    if (!team.leads()) return;
    *result = {.log_ratio = mean_of(sum), .weight = overlap * square(overlap / (overlap + kThinOverlap))};
  }

 private:
  /// Writes the log ratio of two samples of one vertex, followed by its weight. All four are 0 if it is of no use.
  VRECON_HOST_DEVICE static void compare(const ColorSample& a, const ColorSample& b, Eigen::Vector4f& ratio) {
    constexpr float kClippedLevel = 250;
    constexpr float kBlackOffset = 2;  // Keeps the ratio of a black channel finite.
    constexpr float kBrightSum = 450;  // Dark pixels have noisy ratios, so six channels that sum to less weigh less.
    const float weight = a.weight < b.weight ? a.weight : b.weight;
    ratio.setZero();
    if (weight < kSeenWeight || a.sharp.cwiseMax(b.sharp).maxCoeff() > kClippedLevel) return;
    for (int c = 0; c < 3; ++c) ratio[c] = logf((a.sharp[c] + kBlackOffset) / (b.sharp[c] + kBlackOffset));
    ratio.w() = weight * clamp((a.sharp + b.sharp).sum() / kBrightSum, 0, 1);
  }
};

/// With a single index, solves the normal equations of balance_photos' energy for each photo's gain. They are few and
/// positive definite, so Gauss-Jordan elimination needs no pivots.
struct SolveGains {
  const ExposureRatio* ratios = nullptr;  ///< One for each pair of photos (a, b) with b < a, by a and then by b.
  int photos = 0;
  Vec3* gains = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t /*index*/) const {
    constexpr double kPrior = 0.3;  // Leaves a photo that overlaps no other as it is.
    constexpr int kRightSide = kMaxCameras;

    // A row holds the Hessian's entries, and then the right side of each channel.
    Eigen::Matrix<double, kMaxCameras, kMaxCameras + 3, Eigen::RowMajor | Eigen::DontAlign> rows;
    rows.setZero();
    const ExposureRatio* ratio = ratios;
    for (int a = 0; a < photos; ++a) {
      rows(a, a) += kPrior;
      for (int b = 0; b < a; ++b, ++ratio) {
        rows(a, a) += ratio->weight;
        rows(b, b) += ratio->weight;
        rows(a, b) = rows(b, a) = -ratio->weight;
        for (int c = 0; c < 3; ++c) {
          rows(a, kRightSide + c) -= ratio->weight * ratio->log_ratio[c];
          rows(b, kRightSide + c) += ratio->weight * ratio->log_ratio[c];
        }
      }
    }
    for (int a = 0; a < photos; ++a) {
      for (int b = 0; b < photos; ++b) {
        if (b != a) rows.row(b) -= rows(b, a) / rows(a, a) * rows.row(a);
      }
    }
    for (int a = 0; a < photos; ++a) {
      for (int c = 0; c < 3; ++c) gains[a][c] = expf(float(rows(a, kRightSide + c) / rows(a, a)));
    }
  }
};

struct ScaleColorSamples {
  ColorSample* samples = nullptr;
  const Vec3* gain = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    samples[i].sharp.array() *= gain->array();
    samples[i].soft.array() *= gain->array();
  }
};

/// The steps of blend_photos share these arrays, which have an entry for each vertex.
struct BlendState {
  static constexpr int kUnreached = 1 << 30;

  AdjacencyView adjacency;
  WeightedSum* sums = nullptr;    ///< Of each vertex's samples.
  WeightedSum* colors = nullptr;  ///< The colours so far, each with a weight of 1.
  int* rings = nullptr;           ///< The number of edges to the nearest source of SpreadColors.
  int* queue = nullptr;           ///< Of vertices.
  int* queue_length = nullptr;
};

/// Gives a vertex the weighted mean of its samples, or grey if it has none. It also marks the sources, from which
/// SpreadColors starts.
struct SumColorSamples {
  BlendState state;
  ColorSamplesView samples;

  VRECON_HOST_DEVICE void operator()(std::int64_t v) const {
    // Nearer to an edge, a real photo may show the background. Such a colour must not be spread over a whole back.
    constexpr float kClearOfEdgesM = 0.018f, kLeastSourceWeight = 0.06f;
    WeightedSum sum = weighted(Vec3::Constant(128), 1e-9f);
    bool is_source = false;
    for (int p = 0; p < samples.count; ++p) {
      const ColorSample& sample = samples.photos[p][v];
      sum += weighted(sample.sharp, sample.weight);
      is_source = is_source || (sample.weight > kLeastSourceWeight && sample.edge_m > kClearOfEdgesM);
    }
    state.sums[v] = sum;
    state.colors[v] = normalised(sum);
    state.rings[v] = is_source ? 0 : BlendState::kUnreached;
  }
};

/// Queues a vertex for SpreadColors' first ring if it is no source, but has one for a neighbour.
struct QueueFirstRing {
  BlendState state;

  VRECON_HOST_DEVICE void operator()(std::int64_t v) const {
    if (atomic_load(state.rings[v]) == 0) return;
    for (int n = state.adjacency.starts[v]; n < state.adjacency.starts[v + 1]; ++n) {
      if (atomic_load(state.rings[state.adjacency.neighbours[n]]) != 0) continue;
      atomic_store(state.rings[v], 1);
      state.queue[atomic_add(*state.queue_length, 1)] = int(v);
      return;
    }
  }
};

/// Colours the vertices that no photo sees well, by a breadth-first search from the sources. Each gets the mean of its
/// neighbours in the ring before.
struct SpreadColors {
  BlendState state;

  template <class Team>
  VRECON_HOST_DEVICE void operator()(const Team& team) const {
    constexpr int kUnreached = BlendState::kUnreached;
    const AdjacencyView& adjacency = state.adjacency;
    int& length = *state.queue_length;
    const auto enqueue_once = [&](int v, int ring) {
      if (team.lower(state.rings[v], ring) == kUnreached) state.queue[team.add(length, 1)] = v;
    };

    // Each ring lies in the queue from `begin` up to `end`, and appends the next.
    for (int ring = 1, begin = 0, end = length; begin < end; ++ring, begin = end, end = length) {
      team.sync();  // All threads must have read the length before any changes it.
      team.each(end - begin, [&](int i) {
        const int v = state.queue[begin + i];
        WeightedSum around = 1e-6f * state.colors[v];
        for (int n = adjacency.starts[v]; n < adjacency.starts[v + 1]; ++n) {
          const int neighbour = adjacency.neighbours[n], its_ring = atomic_load(state.rings[neighbour]);
          if (its_ring < ring) around += state.colors[neighbour];
          if (its_ring == kUnreached) enqueue_once(neighbour, ring + 1);
        }
        state.colors[v] = normalised(around);
      });
    }
  }
};

/// A coarse grid of the colours that SpreadColors found. Its sums are integers, so that they do not depend on the order
/// of the additions. It wraps around every 3.2 m, and so needs no bounds.
struct ColorGrid {
  static constexpr int kSideBits = 6, kCells = 1 << (3 * kSideBits);
  static constexpr float kCellM = 0.05f;
  static constexpr float kWeightSteps = 64;  ///< A trilinear weight is rounded to this many steps.

  using Sum = std::array<int, 4>;  ///< A WeightedSum in fixed point.
  Sum* sums = nullptr;

  /// Calls `visit(sum, weight)` for the eight nodes around a point.
  template <class Visit>
  VRECON_HOST_DEVICE void for_each_corner(const Vec3& point_m, const Visit& visit) const {
    const Vec3 place = point_m * (1 / kCellM);
    const Vec3i first = floor_int(place);
    for (int corner = 0; corner < 8; ++corner) {
      int index = 0;
      float weight = 1;
      for (int axis = 0; axis < 3; ++axis) {
        const int node = first[axis] + ((corner >> axis) & 1);
        index = (index << kSideBits) | (node & ((1 << kSideBits) - 1));
        weight *= 1 - fabsf(place[axis] - float(node));
      }
      visit(sums[index], weight);
    }
  }
};

/// Adds one in every few vertices to the grid, unless it is a source.
struct SplatColors {
  static constexpr int kStride = 5;

  BlendState state;
  ColorGrid grid;
  const Vec3* vertices_m = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const std::int64_t v = kStride * i;
    if (state.rings[v] == 0) return;
    grid.for_each_corner(vertices_m[v], [&](ColorGrid::Sum& sum, float weight) {
      const int steps = round_int(ColorGrid::kWeightSteps * weight);
      for (int c = 0; c < 4; ++c) atomic_add(sum[c], steps * round_int(state.colors[v][c]));
    });
  }
};

/// Fades a vertex that is no source into the grid's colour, the further it is from what the photos see. That turns the
/// streaks that a pattern leaves at an outline into its mean, which changes little from frame to frame. A vertex that
/// is seen well gets its own colour back.
struct CalmColors {
  float fade_rings = 1;
  BlendState state;
  ColorGrid grid;
  const Vec3* vertices_m = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t v) const {
    if (state.rings[v] == 0) return;
    WeightedSum around = state.colors[v];
    grid.for_each_corner(vertices_m[v], [&](const ColorGrid::Sum& sum, float weight) {
      around += weight * WeightedSum(float(sum[0]), float(sum[1]), float(sum[2]), float(sum[3]));
    });
    WeightedSum& color = state.colors[v];
    color += clamp(float(state.rings[v]) / fade_rings, 0, 1) * (normalised(around) - color);
    color += clamp(state.sums[v].w() / kWellSeenWeight, 0, 1) * (normalised(state.sums[v]) - color);
  }
};

/// Takes a damped Jacobi step for a vertex that is no source. Over those vertices' colours c, it lowers
///
///     sum over samples of (weight / kSeenWeight) |c_v - sample|^2  +  sum over edges (u, v) of |c_u - c_v|^2
///
/// which smooths away the streaks that SpreadColors leaves.
struct RelaxColors {
  BlendState state;
  WeightedSum* relaxed = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t v) const {
    const float damping = 0.1f;  // The vertex's present colour counts as this share of a neighbour.
    const AdjacencyView& adjacency = state.adjacency;
    if (state.rings[v] == 0) return;
    WeightedSum around = (1 / kSeenWeight) * state.sums[v] + damping * state.colors[v];
    for (int n = adjacency.starts[v]; n < adjacency.starts[v + 1]; ++n) around += state.colors[adjacency.neighbours[n]];
    relaxed[v] = normalised(around);
  }
};

struct RoundColors {
  const WeightedSum* colors = nullptr;
  Rgb* rounded = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t v) const { rounded[v] = to_rgb(colors[v].head<3>()); }
};

}  // namespace vrecon
