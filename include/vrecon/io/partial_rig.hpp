#pragma once

#include <vrecon/camera/rig.hpp>

namespace vrecon {

/// A Kinect's factory calibration holds for every mode, so a lens is known only once its mode is.
struct KinectModes {
  std::string depth;  ///< Such as NFOV_UNBINNED.
  std::string color;  ///< Such as 720P.
};

/// What is known so far about a camera. A lens whose image size is unknown has a width and height of 0.
struct PartialCamera {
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
struct PartialRig {
  std::vector<PartialCamera> cameras;
  std::optional<float> fps;
  std::optional<Vec3> up;
  std::vector<std::string> notes;  ///< What was passed over in the files, and why.
};

PartialRig to_partial(const Rig& rig);

/// Throws an Error that names the first fact that is missing or cannot be right.
Rig complete(const PartialRig& facts);

/// Says, a line for each kind, which facts are missing.
std::vector<std::string> list_unknowns(const PartialRig& facts);

/// Fills gaps in `rig` from `more`. Cameras are matched by serial number or name, and otherwise in order, to those that
/// lack what they bring. One that matches none is added.
void merge(PartialRig& rig, const PartialRig& more);

/// Names the nameless cameras cam0, cam1 and so on, by their place.
void name_cameras(PartialRig& facts);

/// Keeps these cameras, by name or serial number, in this order.
void pick_cameras(PartialRig& facts, const std::vector<std::string>& names);

}  // namespace vrecon
