#pragma once

#include <map>
#include <vrecon/core/files.hpp>
#include <vrecon/core/types.hpp>

namespace vrecon {

/// The skeleton that every figure and motion is reduced to. Y is up; a figure at rest faces +Z.
enum Joint : std::uint8_t {
  kHips,
  kSpine,
  kChest,
  kNeck,
  kHead,
  kLeftShoulder,
  kLeftArm,
  kLeftForeArm,
  kLeftHand,
  kLeftUpLeg,
  kLeftLeg,
  kLeftFoot,
  kRightShoulder,
  kRightArm,
  kRightForeArm,
  kRightHand,
  kRightUpLeg,
  kRightLeg,
  kRightFoot,
  kJointCount
};
inline constexpr std::array<Joint, kJointCount> kJointParents = {
    kHips,     kHips,         kSpine, kChest,      kNeck,    kChest, kLeftShoulder,
    kLeftArm,  kLeftForeArm,  kHips,  kLeftUpLeg,  kLeftLeg, kChest, kRightShoulder,
    kRightArm, kRightForeArm, kHips,  kRightUpLeg, kRightLeg};

using JointPositions = std::array<Vec3, kJointCount>;
using JointRotations = std::array<Eigen::Quaternionf, kJointCount>;

/// What one family of files calls each joint.
using JointNames = std::array<std::string, kJointCount>;

/// Reads joint_map.csv: one column a family, one row a joint, in the order of `Joint`.
std::map<std::string, JointNames> read_joint_map(const Path& path);

struct BodyPose {
  JointRotations rotations;  ///< In the world, from the motion's rest pose.
  Vec3 hips_m;
};

struct Motion {
  static constexpr float kFps = 15;

  std::string name;
  JointPositions rest_m;
  std::vector<BodyPose> frames;

  float duration_s() const { return float(frames.size() - 1) / kFps; }

  /// Past its end the motion plays backward, and so on.
  BodyPose at(float time_s) const;
};

/// Every animation of a BVH or glTF file.
std::vector<Motion> read_motions(const Path& path, const std::map<std::string, JointNames>& joint_map);

}  // namespace vrecon
