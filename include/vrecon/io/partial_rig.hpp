#pragma once

#include <vrecon/camera/rig.hpp>
#include <vrecon/core/warning.hpp>

namespace vrecon {

/// A Kinect's factory calibration holds for every mode, so a lens is known only once its mode is.
struct KinectModes {
  std::string depth;  ///< Such as NFOV_UNBINNED, or empty if the mode is not known.
  std::string color;  ///< Such as 720P, or empty.
};

/// What is known so far about a Camera, whose fields it shares. A lens whose image size is unknown has a width and
/// height of 0.
struct PartialCamera {
  std::string name;  ///< Empty if the camera's file gives none.
  std::string serial;
  std::optional<float> depth_unit_m;
  std::optional<Pose> world_from_depth;
  std::optional<Lens> depth, color;
  std::optional<Pose> color_from_depth;

  /// Some tools give the pose of the colour camera. While this is true, world_from_depth holds that pose instead.
  bool pose_of_color = false;

  /// Turns such a pose into the depth camera's, if color_from_depth is known by now.
  void resolve_pose();
};

/// A Rig that may be incomplete, and may have any number of cameras. Calibration files and recordings each give one,
/// and merge() puts them together.
struct PartialRig {
  std::vector<PartialCamera> cameras;
  std::optional<float> fps;
  std::optional<Vec3> up;
  std::vector<Warning> notes;  ///< What was passed over in a file, or is in doubt, and why.

  void add_note(std::string text) { notes.push_back({WarningCode::kCalibrationFile, std::move(text)}); }
};

PartialRig to_partial(const Rig& rig);

/// Returns the validated rig. Throws an Error that names the first field that is missing or cannot be right.
Rig complete(const PartialRig& partial);

/// Returns one line for each field that is missing, which names the cameras that lack it.
std::vector<std::string> list_unknowns(const PartialRig& partial);

/// Fills gaps in `rig` from `more`. Cameras are matched by serial number or name, and otherwise in order, to those that
/// lack what they bring. One that matches none is added.
void merge(PartialRig& rig, const PartialRig& more);

/// Names the nameless cameras cam0, cam1 and so on, by their place.
void name_cameras(PartialRig& partial);

/// Keeps these cameras, by name or serial number, in this order.
void pick_cameras(PartialRig& partial, const std::vector<std::string>& names);

}  // namespace vrecon
