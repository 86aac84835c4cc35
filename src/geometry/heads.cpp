/// Heads are found by a Hough transform. Each piece of surface votes for the point that lies one head's radius under
/// it. Limbs and trunks gather many votes too, but only a ball gathers them from all directions. So a place is rated by
/// the smallest eigenvalue of the scatter of its voters' normals, which is 0 for a cylinder.
#include <vrecon/geometry/heads.hpp>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <map>

namespace vrecon {
namespace {

constexpr float kHeadRadiusM = 0.09f;
constexpr float kHeadReachM = 0.14f;  ///< All within this distance of the middle is head, the chin and hair included.
constexpr float kVoteCellM = 0.03f;

/// This is the sum of area * (n, 1) (n, 1)^T over the normals n of some voters.
using NormalMoments = Eigen::Matrix4f;
using VoteCell = std::array<int, 3>;
using Votes = std::map<VoteCell, NormalMoments>;

Votes cast_votes(const Mesh& mesh) {
  constexpr std::size_t kEnoughVoters = 15000;
  constexpr float kFarthestCell = 1e9f;  // This keeps a cell's number within an int.
  const std::size_t stride = 1 + mesh.faces.size() / kEnoughVoters;
  Votes votes;
  for (std::size_t f = 0; f < mesh.faces.size(); f += stride) {
    const Vec3 area = mesh.area_vector(mesh.faces[f]), normal = area.normalized();
    const Vec3 place = (mesh.vertices[mesh.faces[f][0]] - kHeadRadiusM * normal) / kVoteCellM;
    if (!(place.norm() < kFarthestCell)) continue;
    const Vec3i cell = floor_int(place);
    const Eigen::Vector4f voter = normal.homogeneous();
    votes.try_emplace({cell.x(), cell.y(), cell.z()}, NormalMoments::Zero()).first->second +=
        float(stride) * area.norm() * voter * voter.transpose();
  }
  return votes;
}

/// Rates the votes in a cell and its 26 neighbours. The result is 1 for a whole ball of a head's size.
float roundness_at(const Votes& votes, const VoteCell& cell) {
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
  const float ball_area_m2 = 4 * kPi * square(kHeadRadiusM);
  return scatter.eigenvalues()[0] / (ball_area_m2 / 3);
}

bool is_near_any(std::span<const Vec3> middles_m, const Vec3& point_m) {
  return std::ranges::any_of(middles_m,
                             [&](const Vec3& middle_m) { return (middle_m - point_m).norm() < kHeadReachM; });
}

}  // namespace

std::vector<Vec3> find_heads(const Mesh& mesh) {
  constexpr float kLeastRoundness = 0.35f;  // Heads reach 0.45 to 0.8, and shoulders, knees and feet about 0.25.
  const Votes votes = cast_votes(mesh);
  std::multimap<float, Vec3, std::greater<>> candidates;
  for (const auto& [cell, moments] : votes) {
    const float roundness = roundness_at(votes, cell);
    if (roundness > kLeastRoundness)
      candidates.emplace(roundness, kVoteCellM * (Vec3i::Map(cell.data()).cast<float>().array() + 0.5f));
  }
  std::vector<Vec3> middles_m;
  for (const auto& [roundness, middle_m] : candidates) {
    if (!is_near_any(middles_m, middle_m)) middles_m.push_back(middle_m);
  }
  return middles_m;
}

std::vector<std::vector<int>> faces_of_each_head(const Mesh& mesh) {
  std::vector<std::vector<int>> heads;
  for (const Vec3& middle_m : find_heads(mesh)) {
    std::vector<int>& faces = heads.emplace_back();
    for (int f = 0; f < std::ssize(mesh.faces); ++f) {
      if (is_near_any({&middle_m, 1}, mesh.vertices[mesh.faces[f][0]])) faces.push_back(f);
    }
  }
  return heads;
}

std::vector<std::uint8_t> faces_on_heads(const Mesh& mesh) {
  std::vector<std::uint8_t> on_head(mesh.faces.size());
  for (const std::vector<int>& head : faces_of_each_head(mesh)) {
    for (const int f : head) on_head[f] = 1;
  }
  return on_head;
}

}  // namespace vrecon
