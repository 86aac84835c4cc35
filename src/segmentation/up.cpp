#include "segmentation/up.hpp"

#include <algorithm>
#include <vrecon/core/parallel.hpp>

#include "depth/room_planes.hpp"

namespace vrecon {
namespace {

constexpr int kTurns = 4;
using TurnScores = std::array<float, kTurns>;

/// Returns where up is, in the world, if a camera's image is turned clockwise by so many quarters.
Vec3 up_if_turned(const Camera& camera, int turns) {
  const std::array<Vec3, kTurns> ups = {-Vec3::UnitY(), Vec3::UnitX(), Vec3::UnitY(), -Vec3::UnitX()};
  return camera.world_from_depth.linear() * ups[turns];
}

int nearest_turn(const Camera& camera, const Vec3& up) {
  return std::ranges::max(std::array{0, 1, 2, 3}, {}, [&](int turns) { return up_if_turned(camera, turns).dot(up); });
}

/// Returns the mean log-probability of each turn, over the camera's images.
TurnScores score_turns(const Camera& camera, std::span<const Image<std::uint16_t>* const> depths,
                       const PersonNet& network) {
  constexpr float kMinLogProbability = -8;  // No one image may outvote all the others.
  const Leveller leveller(camera.depth, -Vec3::UnitY());
  TurnScores scores{};
  for (const Image<std::uint16_t>* depth : depths) {
    const TurnScores own = network.infer(leveller.level(*depth, camera.depth_unit_m)).turns;
    for (int turns = 0; turns < kTurns; ++turns)
      scores[turns] += std::max(own[turns], kMinLogProbability) / float(depths.size());
  }
  return scores;
}

/// Returns the usual estimate from how the cameras stand, unless their images clearly speak for another direction.
Vec3 choose_rough_up(const Rig& rig, std::span<const TurnScores> scores) {
  constexpr float kUsualLogOdds = 3;  // About one rig in twenty is not as it seems.
  const auto score_of = [&](const Vec3& up) {
    float sum = 0;
    for (std::size_t c = 0; c < scores.size(); ++c) sum += scores[c][nearest_turn(rig.cameras[c], up)];
    return sum;
  };
  Vec3 best = up_direction(rig);
  float best_score = score_of(best) + kUsualLogOdds;
  for (const Camera& proposer : rig.cameras) {
    for (int turns = 0; turns < kTurns; ++turns) {
      Vec3 up = Vec3::Zero();
      for (const Camera& camera : rig.cameras)
        up += up_if_turned(camera, nearest_turn(camera, up_if_turned(proposer, turns)));
      if (const float score = score_of(up); score > best_score) {
        best = up.normalized();
        best_score = score;
      }
    }
  }
  return best;
}

/// Returns the direction near `rough_up` in which the walls stand most nearly upright.
Vec3 plumb_by_walls(const Rig& rig, std::span<const std::vector<RoomPlane>> planes, const Vec3& rough_up) {
  constexpr float kMostLean = 0.4f;        // A plane whose normal rises more steeply than this is no wall.
  constexpr float kRoughWeightM2 = 0.05f;  // The rough direction decides only what the walls leave open.
  Eigen::Matrix3f weights = kRoughWeightM2 * Eigen::Matrix3f::Identity();
  for (std::size_t c = 0; c < planes.size(); ++c) {
    for (const RoomPlane& wall : planes[c]) {
      const Vec3 normal = rig.cameras[c].world_from_depth.linear() * wall.plane.normal();
      if (std::abs(normal.dot(rough_up)) < kMostLean) weights += wall.area_m2 * normal * normal.transpose();
    }
  }
  return weights.isDiagonal(0) ? rough_up : Vec3((weights.inverse() * rough_up).normalized());
}

}  // namespace

Vec3 find_up(const Rig& rig, std::span<const FrameSet> frames, const PersonNet& network) {
  constexpr std::size_t kMostImages = 2;
  std::vector<TurnScores> scores(rig.cameras.size());
  const std::vector<std::vector<RoomPlane>> planes = find_room_planes(frames, rig);
  parallel_for(std::ssize(scores), [&](std::int64_t c) {
    std::vector<const Image<std::uint16_t>*> depths;
    for (const FrameSet& frame : frames) {
      if (!frame.views[c].depth.empty() && depths.size() < kMostImages) depths.push_back(&frame.views[c].depth);
    }
    scores[c] = score_turns(rig.cameras[c], depths, network);
  });
  Rig upright = rig;
  upright.up = choose_rough_up(rig, scores);
  const std::optional<Plane> floor = find_world_floor(upright, planes);
  return floor ? Vec3(floor->normal()) : plumb_by_walls(rig, planes, *upright.up);
}

}  // namespace vrecon
