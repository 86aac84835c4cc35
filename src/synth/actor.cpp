#include "synth/actor.hpp"

namespace vrecon {

Mesh Actor::at(float time_s) const {
  BodyPose pose = motion->at(start_s + time_s);
  // Each offset is applied to the joint's rotation relative to its parent, so that it carries on to the children.
  const JointRotations original = pose.rotations;
  for (int j = 1; j < kJointCount; ++j) {
    const int parent = kJointParents[j];
    pose.rotations[j] = pose.rotations[parent] * original[parent].inverse() * original[j] * joint_offsets[j];
  }
  const auto posed_from_rest = place_joints(figure, *motion, pose);
  Mesh mesh = pose_mesh(figure, posed_from_rest);
  const Vec3 shift_m(pose.hips_m.x(), -bounds(mesh).min().y(), pose.hips_m.z());

  Mesh carried = prop;
  for (Vec3& p : carried.vertices) p = posed_from_rest[prop_joint] * p;
  append(mesh, carried);
  for (Vec3& p : mesh.vertices) p = world_from_motion * (p + shift_m);
  return mesh;
}

void Actor::draw_joint_offsets(Random& random) {
  constexpr float kArmFactor = 2, kBodyFactor = 0.6f;
  const float sigma_rad = random.uniform(0, 0.2f);
  for (int j = 0; j < kJointCount; ++j) {
    const bool is_arm = (j >= kLeftArm && j <= kLeftHand) || (j >= kRightArm && j <= kRightHand);
    joint_offsets[j] = random.turn((is_arm ? kArmFactor : kBodyFactor) * sigma_rad);
  }
}

void Actor::stand_at(const Vec3& place_m, Random& random) {
  const Vec3 hips_m = motion->at(start_s).hips_m;
  const Eigen::AngleAxisf turn(random.uniform(0, 2 * kPi), Vec3::UnitY());
  world_from_motion = Eigen::Translation3f(place_m) * turn * Eigen::Translation3f(-hips_m.x(), 0, -hips_m.z());
}

void Actor::carry(Mesh thing, Random& random) {
  constexpr float kWristToPalmM = 0.1f, kHalfHandThicknessM = 0.015f, kChestToBackM = 0.1f;
  constexpr float kThrownShare = 0.2f, kThrownSigmaM = 0.2f;  // Some props float nearby, as if they were thrown.

  const float radius_m = 0.5f * bounds(thing).sizes().minCoeff();
  prop_joint = random.pick(std::array{kLeftHand, kRightHand, kLeftHand, kRightHand, kLeftHand, kRightHand, kChest});
  const Vec3& joint_m = figure.joints_m[prop_joint];
  Vec3 place_m;
  if (prop_joint == kChest) {
    place_m = joint_m - (kChestToBackM + 0.6f * radius_m) * Vec3::UnitZ();
  } else {
    const Vec3 along = (joint_m - figure.joints_m[kJointParents[prop_joint]]).normalized();
    place_m = joint_m + kWristToPalmM * along + (radius_m + kHalfHandThicknessM) * palm_normal(along);
  }
  if (random.chance(kThrownShare)) place_m += random.normal3(kThrownSigmaM);

  const Eigen::Quaternionf turn = random.turn(2);
  const Vec3 center_m = bounds(thing).center();
  for (Vec3& p : thing.vertices) p = place_m + turn * (p - center_m);
  prop = std::move(thing);
}

}  // namespace vrecon
