#include <Eigen/LU>
#include <utility>
#include <vrecon/fusion/deformation.hpp>

namespace vrecon {
namespace {

constexpr int kSolverSteps = 12;
constexpr float kTearM = 0.012f;
constexpr float kShiftDamping = 0.02f, kTurnDamping = 1e-4f;  // Hold still what no match or edge constrains.

/// A turn and a shift for each node. Each is padded to four numbers, which is what the processor's vectors hold.
using Twists = Eigen::Matrix<float, 8, Eigen::Dynamic>;

Eigen::Vector4f padded(const Vec3& v) { return {v.x(), v.y(), v.z(), 0}; }

/// The linearised problem: least squares over rows for matches and for edges. Its matrix is never formed.
class Equations {
 public:
  explicit Equations(std::int64_t nodes) : descent_(Twists::Zero(8, nodes)), blocks_(nodes) {}

  /// `levers` run from the anchor's nodes to its surfel, as moved.
  void add_match(const DeformationGraph::Anchor& anchor, const std::array<Vec3, 4>& levers, const PlaneMatch& match) {
    MatchRow& row = matches_.emplace_back();
    row.nodes = anchor.nodes;
    const float root = std::sqrt(match.weight);
    for (int k = 0; k < 4; ++k) {
      const Eigen::Vector4f shift = root * anchor.weights[k] * padded(match.normal),
                            turn = padded(levers[k]).cross3(shift);
      row.slopes.col(k) << turn, shift;
      descent_.col(row.nodes[k]) -= root * match.distance_m * row.slopes.col(k);
      blocks_[row.nodes[k]].turn += turn * turn.transpose();
      blocks_[row.nodes[k]].shift += shift * shift.transpose();
    }
  }

  /// `lever` is where `from`'s motion would put `to`, relative to `from`; `miss_m` is that less where `to` is.
  void add_edge(int from, int to, const Vec3& lever, const Vec3& miss_m, float weight) {
    const EdgeRow& row = edges_.emplace_back(padded(lever), from, to, weight);
    push(row, -weight * padded(miss_m), descent_);
    blocks_[from].turn -= weight * row.lever * row.lever.transpose();
    blocks_[from].turn.diagonal().array() += weight * lever.squaredNorm();
    for (const int node : {from, to}) blocks_[node].shift.diagonal().array() += weight;
  }

  Twists solve() {
    for (Block& block : blocks_) {
      block.turn = (block.turn + kTurnDamping * Eigen::Matrix4f::Identity()).inverse().eval();
      block.shift = (block.shift + kShiftDamping * Eigen::Matrix4f::Identity()).inverse().eval();
    }
    Twists solution = Twists::Zero(8, descent_.cols()), direction = solution, product = solution, eased = solution;
    Twists& residual = descent_;
    float last_size = 1;
    for (int step = 0; step < kSolverSteps; ++step) {
      for (std::int64_t n = 0; n < residual.cols(); ++n) {
        eased.col(n) << blocks_[n].turn * residual.col(n).head<4>(), blocks_[n].shift * residual.col(n).tail<4>();
      }
      const float size = residual.cwiseProduct(eased).sum();
      if (!(size > 1e-12f)) break;
      direction = eased + size / std::exchange(last_size, size) * direction;
      multiply(direction, product);
      const float length = size / direction.cwiseProduct(product).sum();
      solution += length * direction;
      residual -= length * product;
    }
    return solution;
  }

 private:
  struct MatchRow {
    Eigen::Matrix<float, 8, 4> slopes;
    std::array<int, 4> nodes{};
  };
  struct EdgeRow {
    Eigen::Vector4f lever;
    int from, to;
    float weight;
  };
  /// Of the matrix's diagonal; inverted, the preconditioner.
  struct Block {
    Eigen::Matrix4f turn = Eigen::Matrix4f::Zero(), shift = Eigen::Matrix4f::Zero();
  };

  static void push(const EdgeRow& row, const Eigen::Vector4f& force, Twists& sums) {
    sums.col(row.from).head<4>() += row.lever.cross3(force);
    sums.col(row.from).tail<4>() += force;
    sums.col(row.to).tail<4>() -= force;
  }

  void multiply(const Twists& x, Twists& product) const {
    product.topRows<4>() = kTurnDamping * x.topRows<4>();
    product.bottomRows<4>() = kShiftDamping * x.bottomRows<4>();
    for (const MatchRow& row : matches_) {
      Eigen::Vector<float, 8> terms = Eigen::Vector<float, 8>::Zero();
      for (int k = 0; k < 4; ++k) terms += row.slopes.col(k).cwiseProduct(x.col(row.nodes[k]));
      const float change = terms.sum();
      for (int k = 0; k < 4; ++k) product.col(row.nodes[k]) += change * row.slopes.col(k);
    }
    for (const EdgeRow& row : edges_) {
      const Eigen::Vector4f turn = x.col(row.from).head<4>();
      push(row, row.weight * (turn.cross3(row.lever) + x.col(row.from).tail<4>() - x.col(row.to).tail<4>()), product);
    }
  }

  Twists descent_;
  std::vector<Block> blocks_;
  std::vector<MatchRow> matches_;
  std::vector<EdgeRow> edges_;
};

Vec3 move(const Warp& warp, const Vec3& point_m) { return warp.leftCols<3>() * point_m + warp.col(3); }

}  // namespace

Deformation::Deformation(const DeformationGraph& graph, const ViewSurface& surface)
    : graph_(&graph), surfels_(surface.view().surfels.data), motions_(graph.nodes_m.size(), Warp::Identity()) {}

void Deformation::start_from(const Deformation& coarser) {
  std::vector<bool> done(motions_.size());
  for (int a = 0; a < std::ssize(graph_->anchors); ++a) {
    const int node = graph_->anchors[a].owner;
    if (done[node]) continue;
    done[node] = true;
    const Vec3& rest_m = graph_->nodes_m[node];
    const Warp blend = coarser.warp(a);
    const Eigen::Matrix3f turn = Eigen::Quaternionf(blend.leftCols<3>()).normalized().matrix();
    motions_[node] << turn, move(blend, rest_m) - turn * rest_m;
  }
}

Warp Deformation::warp(int anchor) const {
  const DeformationGraph::Anchor& held = graph_->anchors[anchor];
  Warp blend = Warp::Zero();
  for (int k = 0; k < 4; ++k) blend += held.weights[k] * motions_[held.nodes[k]];
  return blend;
}

Surfel Deformation::moved(int anchor) const {
  const Surfel& surfel = surfels_[graph_->anchors[anchor].surfel];
  const Warp blend = warp(anchor);
  return {move(blend, surfel.point_m), blend.leftCols<3>() * surfel.normal, surfel.noise_m};
}

void Deformation::improve(std::span<const PlaneMatch> matches, float stiffness) {
  const std::vector<Vec3>& rest_m = graph_->nodes_m;
  const auto lever = [&](int node, const Vec3& point_m) {
    return Vec3(motions_[node].leftCols<3>() * (point_m - rest_m[node]));
  };
  std::vector<Vec3> places_m(rest_m.size());
  for (std::size_t n = 0; n < rest_m.size(); ++n) places_m[n] = move(motions_[n], rest_m[n]);

  Equations equations(std::ssize(rest_m));
  for (const PlaneMatch& match : matches) {
    const DeformationGraph::Anchor& anchor = graph_->anchors[match.anchor];
    std::array<Vec3, 4> levers;
    for (int k = 0; k < 4; ++k) levers[k] = lever(anchor.nodes[k], surfels_[anchor.surfel].point_m);
    equations.add_match(anchor, levers, match);
  }
  for (const auto& [from, to] : graph_->edges) {
    const Vec3 reach = lever(from, rest_m[to]), miss_m = places_m[from] + reach - places_m[to];
    equations.add_edge(from, to, reach, miss_m, stiffness / (1 + miss_m.squaredNorm() / square(kTearM)));
  }
  const Twists twists = equations.solve();
  for (int n = 0; n < std::ssize(rest_m); ++n) {
    const Eigen::Quaternionf step(1, twists(0, n) / 2, twists(1, n) / 2, twists(2, n) / 2);
    const Eigen::Matrix3f turn = step.normalized().matrix() * motions_[n].leftCols<3>();
    motions_[n] << turn, places_m[n] + twists.col(n).segment<3>(4) - turn * rest_m[n];
  }
}

}  // namespace vrecon
