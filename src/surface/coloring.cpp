#include <Eigen/Cholesky>
#include <algorithm>
#include <utility>
#include <vrecon/core/parallel.hpp>
#include <vrecon/surface/coloring.hpp>

namespace vrecon {
namespace {

using Vec4 = Eigen::Vector4f;  // A weighted colour, and the weight.

constexpr float kSeenWeight = 0.01f;

Vec4 weighted(const Vec3& color, float weight) { return weight * Vec4(color.x(), color.y(), color.z(), 1); }

/// How much brighter, as a logarithm, one photo is than another where both see the surface.
struct Overlap {
  Vec3 log_ratio = Vec3::Zero();
  float weight = 0;

  Overlap(const std::vector<Glimpse>& first, const std::vector<Glimpse>& second) {
    constexpr std::size_t kLooks = 20000;
    const std::size_t stride = 1 + first.size() / kLooks;
    std::vector<std::pair<Eigen::Array3f, float>> ratios;
    for (std::size_t v = 0; v < first.size(); v += stride) {
      const float both = std::min(first[v].weight(), second[v].weight());
      const Vec3 &a = first[v].sharp, &b = second[v].sharp;
      if (both < kSeenWeight || a.cwiseMax(b).maxCoeff() > 250) continue;
      // Dark pixels have noisy ratios. The offset keeps a black channel finite.
      ratios.emplace_back(((a.array() + 2) / (b.array() + 2)).log(), both * std::min(1.0f, (a + b).mean() / 150));
    }
    // Where the two show different sides of a pattern's edge the ratio is anything, so outliers fade out.
    for (const float scale : {1.0f, 0.3f, 0.15f, 0.1f}) {
      Vec4 sum(0, 0, 0, 1e-9f);
      for (const auto& [ratio, share] : ratios) {
        sum += weighted(ratio, share / (1 + (ratio.matrix() - log_ratio).squaredNorm() / square(scale)));
      }
      log_ratio = sum.hnormalized();
      weight = sum.w() * float(stride * kLooks) / float(first.size() + 1);
    }
    // A thin strip at the edge of both views shows sheen and misregistration more than exposure.
    weight *= square(weight / (weight + 5));
  }
};

/// Gives each vertex that no photo sees the mean of the ring of vertices before it.
void grow(const Adjacency& adjacency, const std::vector<Vec4>& sums, std::span<const int> unsure,
          std::vector<Vec3>& colors) {
  std::vector<std::uint8_t> colored(sums.size());
  std::ranges::transform(sums, colored.begin(), [](const Vec4& sum) { return sum.w() >= kSeenWeight; });
  std::vector<std::uint8_t> queued = colored;
  std::vector<int> queue;
  for (const int v : unsure) {
    if (queued[v] != 0 || std::ranges::none_of(adjacency.of(v), [&](int n) { return colored[n] != 0; })) continue;
    queued[v] = 1;
    queue.push_back(v);
  }
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const int v = queue[next];
    Vec4 around = weighted(colors[v], 1e-6f);
    for (const int n : adjacency.of(v)) {
      around += weighted(colors[n], colored[n]);
      if (std::exchange(queued[n], 1) == 0) queue.push_back(n);
    }
    colors[v] = around.hnormalized();
    colored[v] = 1;
  }
}

}  // namespace

std::vector<Vec3> balance_photos(Glimpses& glimpses) {
  constexpr float kInertia = 0.3f;  // Leaves photos that overlap no other as they are.
  const int count = int(glimpses.size());
  Eigen::MatrixXf system = kInertia * Eigen::MatrixXf::Identity(count, count);
  Eigen::MatrixXf wanted = Eigen::MatrixXf::Zero(count, 3);
  for (int a = 0; a < count; ++a) {
    for (int b = 0; b < a; ++b) {
      const Overlap overlap(glimpses[a], glimpses[b]);
      const Eigen::VectorXf pair = Eigen::VectorXf::Unit(count, b) - Eigen::VectorXf::Unit(count, a);
      system += overlap.weight * pair.lazyProduct(pair.transpose());
      wanted += overlap.weight * pair.lazyProduct(overlap.log_ratio.transpose());
    }
  }
  const Eigen::MatrixXf logs = system.ldlt().solve(wanted);
  std::vector<Vec3> gains(count);
  parallel_for(count, [&](std::int64_t c) {
    const Vec3 gain = gains[c] = logs.row(c).array().exp();
    for (Glimpse& glimpse : glimpses[c]) {
      glimpse.sharp.array() *= gain.array();
      glimpse.soft.array() *= gain.array();
    }
  });
  return gains;
}

std::vector<Vec3> blend_photos(const Glimpses& glimpses, const Adjacency& adjacency) {
  const std::int64_t count = std::ssize(adjacency.starts) - 1;
  std::vector<Vec4> sums(count);
  std::vector<Vec3> colors(count);
  parallel_for(count, [&](std::int64_t v) {
    sums[v] = weighted(Vec3::Constant(128), 1e-9f);
    for (const std::vector<Glimpse>& photo : glimpses) sums[v] += weighted(photo[v].sharp, photo[v].weight());
    colors[v] = sums[v].hnormalized();
  });
  std::vector<int> unsure;
  for (int v = 0; v < count; ++v) {
    if (sums[v].w() < 4 * kSeenWeight) unsure.push_back(v);
  }
  grow(adjacency, sums, unsure, colors);
  for (int pass = 0; pass < 6; ++pass) {
    for (const int v : unsure) {
      Vec4 around = sums[v] / kSeenWeight + weighted(colors[v], 0.1f);
      for (const int n : adjacency.of(v)) around += weighted(colors[n], 1);
      colors[v] = around.hnormalized();
    }
  }
  return colors;
}

}  // namespace vrecon
