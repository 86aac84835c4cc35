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

/// Each joint's parent, which always comes before it. The hips are their own parent.
inline constexpr std::array<Joint, kJointCount> kJointParents = {
    kHips,     kHips,         kSpine, kChest,      kNeck,    kChest, kLeftShoulder,
    kLeftArm,  kLeftForeArm,  kHips,  kLeftUpLeg,  kLeftLeg, kChest, kRightShoulder,
    kRightArm, kRightForeArm, kHips,  kRightUpLeg, kRightLeg};

using JointPositions = std::array<Vec3, kJointCount>;
using JointRotations = std::array<Eigen::Quaternionf, kJointCount>;

using JointNames = std::array<std::string, kJointCount>;

/// Reads joint_map.csv, which has a column for each family of skeletons and a row for each joint, in the order of
/// `Joint`. The result's keys are the columns' headings.
std::map<std::string, JointNames> read_joint_map(const Path& path);

struct BodyPose {
  JointRotations rotations;  ///< Each is in the world's frame, and relative to the motion's rest pose.
  Vec3 hips_m;
};

/// A skeletal animation, resampled to a fixed frame rate.
struct Motion {
  static constexpr float kFps = 15;

  std::string name;
  JointPositions rest_m;  ///< The joints of the skeleton that was animated, at rest.
  std::vector<BodyPose> frames;

  float duration_s() const { return float(frames.size() - 1) / kFps; }

  /// Interpolates between frames. Past its end the motion plays backward, then forward again, and so on.
  BodyPose at(float time_s) const;
};

/// Reads every animation of a BVH or glTF file, whose skeleton must be of one of the families in `joint_map`.
std::vector<Motion> read_motions(const Path& path, const std::map<std::string, JointNames>& joint_map);

}  // namespace vrecon
