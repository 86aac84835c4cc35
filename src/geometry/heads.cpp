/// Heads are found by a Hough transform. Each piece of surface votes for the point that lies one head's radius under
/// it. Limbs and trunks gather many votes too, but only a ball gathers them from all directions. So a place is rated by
/// the smallest eigenvalue of the scatter of its voters' normals, which is 0 for a cylinder.
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <map>
#include <vrecon/geometry/heads.hpp>

namespace vrecon {
namespace {

constexpr float kVoteCellM = 0.03f;

/// The sum of area * (n, 1) (n, 1)^T over the normals n of some voters.
using NormalMoments = Eigen::Matrix4f;
using VoteCell = std::array<int, 3>;
using Votes = std::map<VoteCell, NormalMoments>;

Votes cast_votes(const Mesh& mesh, float radius_m) {
  constexpr std::size_t kEnoughVoters = 15000;
  constexpr float kFarthestCell = 1e9f;  // Keeps a cell's number within an int.
  const std::size_t stride = 1 + mesh.faces.size() / kEnoughVoters;
  Votes votes;
  for (std::size_t f = 0; f < mesh.faces.size(); f += stride) {
    const Vec3 area = mesh.area_vector(mesh.faces[f]), normal = area.normalized();
    const Vec3 place = (mesh.vertices[mesh.faces[f][0]] - radius_m * normal) / kVoteCellM;
    if (!(place.norm() < kFarthestCell)) continue;
    const Vec3i cell = floor_int(place);
    const Eigen::Vector4f voter = normal.homogeneous();
    votes.try_emplace({cell.x(), cell.y(), cell.z()}, NormalMoments::Zero()).first->second +=
        float(stride) * area.norm() * voter * voter.transpose();
  }
  return votes;
}

/// Rates the votes in a cell and its 26 neighbours. The result is 1 for a whole ball of a head's size.
float roundness_at(const Votes& votes, const VoteCell& cell, float radius_m) {
  NormalMoments sum = NormalMoments::Zero();
  for (int x = cell[0] - 1; x <= cell[0] + 1; ++x) {
    for (int y = cell[1] - 1; y <= cell[1] + 1; ++y) {
      const auto end = votes.upper_bound({x, y, cell[2] + 1});
      for (auto vote = votes.lower_bound({x, y, cell[2] - 1}); vote != end; ++vote) sum += vote->second;
    }
  }
  if (sum(3, 3) == 0) return 0;
  const Vec3 normal_sum = sum.topRightCorner<3, 1>();
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3f> scatter;
  scatter.computeDirect(sum.topLeftCorner<3, 3>() - normal_sum * normal_sum.transpose() / sum(3, 3),
                        Eigen::EigenvaluesOnly);
  const float ball_area_m2 = 4 * kPi * square(radius_m);
  return scatter.eigenvalues()[0] / (ball_area_m2 / 3);
}

}  // namespace

std::vector<Vec3> find_heads(const Mesh& mesh, const HeadOptions& options) {
  check_settings(options);
  const Votes votes = cast_votes(mesh, options.radius_m);
  std::multimap<float, Vec3, std::greater<>> candidates;
  for (const auto& [cell, moments] : votes) {
    const float roundness = roundness_at(votes, cell, options.radius_m);
    if (roundness > options.least_roundness)
      candidates.emplace(roundness, kVoteCellM * (Vec3i::Map(cell.data()).cast<float>().array() + 0.5f));
  }
  std::vector<Vec3> middles_m;
  for (const auto& candidate : candidates) {
    const auto is_near = [&](const Vec3& middle_m) { return (middle_m - candidate.second).norm() < options.reach_m; };
    if (std::ranges::none_of(middles_m, is_near)) middles_m.push_back(candidate.second);
  }
  return middles_m;
}

std::vector<std::vector<int>> faces_of_each_head(const Mesh& mesh, const HeadOptions& options) {
  std::vector<std::vector<int>> heads;
  for (const Vec3& middle_m : find_heads(mesh, options)) {
    std::vector<int>& faces = heads.emplace_back();
    for (int f = 0; f < std::ssize(mesh.faces); ++f) {
      if ((middle_m - mesh.vertices[mesh.faces[f][0]]).norm() < options.reach_m) faces.push_back(f);
    }
  }
  return heads;
}

std::vector<float> head_weights(const Mesh& mesh, const HeadOptions& options) {
  std::vector<float> weights(mesh.faces.size(), 1);
  for (const std::vector<int>& head : faces_of_each_head(mesh, options)) {
    for (const int f : head) weights[f] = options.weight;
  }
  return weights;
}

}  // namespace vrecon
