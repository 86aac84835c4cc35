#pragma once

#include <vrecon/io/partial_rig.hpp>

#include "io/text/json_field.hpp"

/// Each parser here takes the root of one tool's calibration file, as read_tree gives it, and returns what that says
/// about the cameras. docs/rigs.md describes the formats.
namespace vrecon {

/// Reads a file of JSON, YAML or OpenCV's XML as a JSON tree, and hands its root to `use`. The notation is told from
/// the contents. Any Error is made to name the file.
void read_tree(const Path& path, const std::function<void(const JsonField&)>& use);

/// vrecon's own rig.json, from which fields may be left out.
PartialRig parse_partial_rig(const JsonField& root);

/// Reads an Azure Kinect's factory calibration. A lens whose mode is not given stays unknown.
PartialRig parse_kinect(const JsonField& root, const KinectModes& modes);

/// Reads one camera or a stereo pair as OpenCV's samples and ROS save them. The result has no cameras if the file has
/// none of their keys.
PartialRig parse_opencv(const JsonField& root);

/// Reads Open3D's intrinsics, camera parameters or camera trajectory.
PartialRig parse_open3d(const JsonField& root);

/// Returns the inverse of an Open3D file's "depth_scale", if it has one.
std::optional<float> open3d_depth_unit_m(const JsonField& root);

/// Reads a Kalibr camera chain, whose first camera becomes the world's origin.
PartialRig parse_kalibr(const JsonField& root);

/// Reads cwipc's cameraconfig.json, which has poses but no lenses.
PartialRig parse_cwipc(const JsonField& root);

/// The CMU Panoptic Studio.
PartialRig parse_panoptic(const JsonField& root);

/// Returns the factory calibration of a Kinect that has this camera's lenses in NFOV_UNBINNED and 720P or 1080P.
std::string kinect_calibration_json(const Camera& camera);

}  // namespace vrecon
