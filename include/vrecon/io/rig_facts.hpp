#pragma once

#include <vrecon/sensor/rig.hpp>

namespace vrecon {

/// What is known so far about a camera. A lens whose image size is unknown has a width and height of 0.
struct CameraFacts {
  std::string name;  ///< Empty if its file gives none.
  std::string serial;
  std::optional<float> depth_unit_m;
  std::optional<Pose> world_from_depth;
  std::optional<Lens> depth, color;
  std::optional<Pose> color_from_depth;

  /// The pose is still that of the colour camera, until color_from_depth is known.
  bool pose_of_color = false;

  void resolve_pose();
};

/// A rig that may be incomplete, and of any size.
struct RigFacts {
  std::vector<CameraFacts> cameras;
  std::optional<float> fps;
  std::optional<Vec3> up;
  std::vector<std::string> notes;  ///< What was passed over in the files, and why.
};

RigFacts facts_of(const Rig& rig);

/// Throws an Error that names the first fact that is missing or cannot be right.
Rig complete(const RigFacts& facts);

/// Says, a line for each kind, which facts are missing.
std::vector<std::string> list_unknowns(const RigFacts& facts);

/// Fills gaps in `rig` from `more`. Cameras are matched by serial number or name, and otherwise in order, to those that
/// lack what they bring. One that matches none is added.
void merge(RigFacts& rig, const RigFacts& more);

/// Names the nameless cameras cam0, cam1 and so on, by their place.
void name_cameras(RigFacts& facts);

/// Keeps these cameras, by name or serial number, in this order.
void pick_cameras(RigFacts& facts, const std::vector<std::string>& names);

}  // namespace vrecon
