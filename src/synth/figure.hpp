#pragma once

#include <vrecon/geometry/mesh.hpp>

#include "synth/motion.hpp"

namespace vrecon {

/// How one vertex follows the skeleton, and how freely it drapes.
struct Skin {
  Eigen::Matrix<float, kJointCount, 1, Eigen::DontAlign> weights = decltype(weights)::Zero();  ///< They sum to 1.
  float cloth = 0;  ///< 0 on skin and shoes, 1 on clothes and hair.
};

/// A person, or one garment of a person, at rest.
struct Figure {
  Mesh mesh;
  std::vector<Skin> skin;  ///< One per vertex.
  JointPositions joints_m;

  void add(const Figure& part);
};

/// Where each joint of `figure` goes in `pose` of `motion`, as posed_from_rest. The hips stay where they are at rest.
std::array<Pose, kJointCount> place_joints(const Figure& figure, const Motion& motion, const BodyPose& pose);

Mesh pose_mesh(const Figure& figure, const std::array<Pose, kJointCount>& posed_from_rest);

/// Reads a skinned glTF avatar, with its texture, if it has one, as vertex colours.
Figure read_avatar(const Path& path, const JointNames& names);

}  // namespace vrecon
