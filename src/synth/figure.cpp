#include "synth/figure.hpp"

namespace vrecon {

void Figure::add(const Figure& part) {
  append(mesh, part.mesh);
  skin.insert(skin.end(), part.skin.begin(), part.skin.end());
}

std::array<Pose, kJointCount> place_joints(const Figure& figure, const Motion& motion, const BodyPose& pose) {
  // A figure and a motion have different rest poses (an A and a T, say), so each limb is first turned onto the
  // motion's. A limb ends at the joint that follows it in the list of joints.
  JointRotations align;
  align.fill(Eigen::Quaternionf::Identity());
  for (const Joint j :
       {kLeftArm, kLeftForeArm, kLeftUpLeg, kLeftLeg, kRightArm, kRightForeArm, kRightUpLeg, kRightLeg}) {
    const Vec3 in_figure = (figure.joints_m[j + 1] - figure.joints_m[j]).normalized();
    const Vec3 in_motion = (motion.rest_m[j + 1] - motion.rest_m[j]).normalized();
    const Vec3 axis = in_figure.cross(in_motion);
    // The shortest rotation from one unit vector to the other.
    align[j] = Eigen::Quaternionf(1 + in_figure.dot(in_motion), axis.x(), axis.y(), axis.z()).normalized();
  }
  align[kLeftHand] = align[kLeftForeArm];
  align[kRightHand] = align[kRightForeArm];

  // Parents come before their children, so one pass carries the positions down the skeleton.
  std::array<Pose, kJointCount> posed_from_rest;
  posed_from_rest.fill(Pose::Identity());
  for (int j = 0; j < kJointCount; ++j) {
    const Vec3 position = posed_from_rest[kJointParents[j]] * figure.joints_m[j];
    posed_from_rest[j].linear() = (pose.rotations[j] * align[j]).toRotationMatrix();
    posed_from_rest[j].translation() = position - posed_from_rest[j].linear() * figure.joints_m[j];
  }
  return posed_from_rest;
}

Mesh pose_mesh(const Figure& figure, const std::array<Pose, kJointCount>& posed_from_rest) {
  Mesh mesh = figure.mesh;
  for (std::size_t v = 0; v < mesh.vertices.size(); ++v) {
    Vec3 sum = Vec3::Zero();
    for (int j = 0; j < kJointCount; ++j) {
      if (const float weight = figure.skin[v].weights[j]; weight > 0)
        sum += weight * (posed_from_rest[j] * mesh.vertices[v]);
    }
    mesh.vertices[v] = sum;
  }
  return mesh;
}

}  // namespace vrecon
