#include "synth/motion.hpp"

#include <algorithm>
#include <sstream>

#include "synth/assimp_scene.hpp"

namespace vrecon {
namespace {

/// Returns the value of a track at `tick`. `mix(a, b, t)` interpolates between two keys.
template <class Key, class Mix>
auto sample_track(std::span<const Key> keys, double tick, const Mix& mix) {
  const auto after = std::ranges::upper_bound(keys, tick, {}, &Key::mTime);
  if (after == keys.begin()) return keys.front().mValue;
  if (after == keys.end()) return keys.back().mValue;
  const Key& before = *(after - 1);
  return mix(before.mValue, after->mValue, float((tick - before.mTime) / (after->mTime - before.mTime)));
}

aiVector3D mix_positions(const aiVector3D& a, const aiVector3D& b, float t) { return a + t * (b - a); }

aiQuaternion mix_rotations(const aiQuaternion& a, const aiQuaternion& b, float t) {
  aiQuaternion mixed;
  aiQuaternion::Interpolate(mixed, a, b, t);
  return mixed.Normalize();
}

/// An animation's tracks, by the name of the node that each one moves.
using Tracks = std::map<std::string, const aiNodeAnim*>;

/// Returns a node's transform at `tick`. Nodes without a track stay at rest.
aiMatrix4x4 world_from_node(const aiNode* node, const Tracks& tracks, double tick) {
  if (node == nullptr) return {};
  aiMatrix4x4 local = node->mTransformation;
  if (const auto found = tracks.find(node->mName.C_Str()); found != tracks.end()) {
    const aiNodeAnim& track = *found->second;
    aiVector3D scale, position;
    aiQuaternion rotation;
    local.Decompose(scale, rotation, position);
    if (track.mNumPositionKeys > 0) {
      position = sample_track<aiVectorKey>({track.mPositionKeys, track.mNumPositionKeys}, tick, mix_positions);
    }
    if (track.mNumRotationKeys > 0) {
      rotation = sample_track<aiQuatKey>({track.mRotationKeys, track.mNumRotationKeys}, tick, mix_rotations);
    }
    local = aiMatrix4x4(scale, rotation, position);
  }
  return world_from_node(node->mParent, tracks, tick) * local;
}

Eigen::Quaternionf rotation_of(const aiMatrix4x4& matrix) {
  aiVector3D scale, position;
  aiQuaternion q;
  matrix.Decompose(scale, q, position);
  return Eigen::Quaternionf(q.w, q.x, q.y, q.z).normalized();
}

Vec3 position_of(const aiMatrix4x4& matrix) { return {matrix.a4, matrix.b4, matrix.c4}; }

/// Reads a CSV file that has no quoted cells, skipping blank lines.
std::vector<std::vector<std::string>> read_csv(const Path& path) {
  std::istringstream lines(read_file(path));
  std::vector<std::vector<std::string>> rows;
  for (std::string line; std::getline(lines >> std::ws, line);) {
    std::istringstream cells(line.substr(0, line.find('\r')));
    rows.emplace_back();
    for (std::string cell; std::getline(cells, cell, ',');) rows.back().push_back(cell);
  }
  return rows;
}

}  // namespace

std::map<std::string, JointNames> read_joint_map(const Path& path) {
  const std::vector<std::vector<std::string>> rows = read_csv(path);
  if (rows.size() != kJointCount + 1 ||
      std::ranges::any_of(rows, [&](const auto& row) { return row.size() != rows[0].size(); })) {
    throw Error("{} has {} lines; expected a heading and {} joints, with as many columns each", path.string(),
                rows.size(), int{kJointCount});
  }
  std::map<std::string, JointNames> map;
  for (std::size_t column = 0; column < rows[0].size(); ++column) {
    for (int j = 0; j < kJointCount; ++j) map[rows[0][column]][j] = rows[j + 1][column];
  }
  return map;
}

BodyPose Motion::at(float time_s) const {
  const int last = static_cast<int>(frames.size()) - 1;
  if (last == 0) return frames[0];
  // A triangle wave, which rises from 0 to `last` and falls back.
  const float place = std::abs(std::remainder(time_s * kFps, 2.0f * float(last)));
  const int before = std::min(static_cast<int>(place), last - 1);
  const float t = place - float(before);
  BodyPose pose = frames[before];
  for (int j = 0; j < kJointCount; ++j) pose.rotations[j] = pose.rotations[j].slerp(t, frames[before + 1].rotations[j]);
  pose.hips_m += t * (frames[before + 1].hips_m - pose.hips_m);
  return pose;
}

std::vector<Motion> read_motions(const Path& path, const std::map<std::string, JointNames>& joint_map) {
  const AssimpScene scene(path, 0);
  const auto node_named = [&](const std::string& name) { return scene->mRootNode->FindNode(name.c_str()); };
  const auto family =
      std::ranges::find_if(joint_map, [&](const auto& entry) { return std::ranges::all_of(entry.second, node_named); });
  if (family == joint_map.end()) throw Error("{}: its joints match no column of joint_map.csv", path.string());

  std::array<const aiNode*, kJointCount> nodes{};
  JointPositions rest_m;
  JointRotations rest_rotations;
  for (int j = 0; j < kJointCount; ++j) {
    nodes[j] = node_named(family->second[j]);
    const aiMatrix4x4 rest = world_from_node(nodes[j], {}, 0);
    rest_m[j] = position_of(rest);
    rest_rotations[j] = rotation_of(rest);
  }

  std::vector<Motion> motions;
  for (const aiAnimation* animation : std::span(scene->mAnimations, scene->mNumAnimations)) {
    Tracks tracks;
    for (const aiNodeAnim* track : std::span(animation->mChannels, animation->mNumChannels))
      tracks[track->mNodeName.C_Str()] = track;
    Motion& motion = motions.emplace_back(Motion{.name = path.stem().string(), .rest_m = rest_m});
    const double ticks_per_frame = animation->mTicksPerSecond / Motion::kFps;
    if (!(ticks_per_frame > 0)) throw Error("{}: an animation has no frame rate", path.string());
    for (int frame = 0; frame <= animation->mDuration / ticks_per_frame; ++frame) {
      BodyPose& pose = motion.frames.emplace_back();
      for (int j = 0; j < kJointCount; ++j) {
        const aiMatrix4x4 moved = world_from_node(nodes[j], tracks, frame * ticks_per_frame);
        pose.rotations[j] = rotation_of(moved) * rest_rotations[j].inverse();
        if (j == kHips) pose.hips_m = position_of(moved);
      }
    }
  }
  return motions;
}

}  // namespace vrecon
