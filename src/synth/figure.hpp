#pragma once

#include <vrecon/geometry/mesh.hpp>

#include "synth/motion.hpp"

namespace vrecon {

/// How one vertex follows the skeleton, and how freely it drapes.
struct Skin {
  Eigen::Matrix<float, kJointCount, 1, Eigen::DontAlign> weights = decltype(weights)::Zero();  ///< They sum to 1.
  float cloth = 0;  ///< 0 on bare skin and shoes, and 1 on clothes, which get folds.
};

/// A person, or one garment of a person, at rest.
struct Figure {
  Mesh mesh;
  std::vector<Skin> skin;  ///< One for each vertex.
  JointPositions joints_m;

  /// Appends the mesh and skin of `part`, which must be made for the same skeleton.
  void add(const Figure& part);
};

/// Retargets `pose`, which belongs to `motion`, to the skeleton of `figure`. Returns each joint's posed_from_rest. The
/// hips stay where they are at rest.
std::array<Pose, kJointCount> place_joints(const Figure& figure, const Motion& motion, const BodyPose& pose);

/// Deforms the figure's mesh by linear blend skinning.
Mesh pose_mesh(const Figure& figure, const std::array<Pose, kJointCount>& posed_from_rest);

/// Returns the direction that the palm of a figure at rest faces, given the unit vector along the hand. Palms face
/// down.
inline Vec3 palm_normal(const Vec3& along) { return (along.y() * along - Vec3::UnitY()).normalized(); }

/// Reads a skinned glTF avatar, with its texture, if it has one, as vertex colours.
Figure read_avatar(const Path& path, const JointNames& names);

}  // namespace vrecon
