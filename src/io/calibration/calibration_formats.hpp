#pragma once

#include <vrecon/io/partial_rig.hpp>

#include "io/text/json_field.hpp"

/// One function for each tool's calibration, once its JSON, YAML or XML is a tree.
namespace vrecon {

/// A file in any of the three notations.
void read_tree(const Path& path, const std::function<void(const JsonField&)>& use);

PartialRig parse_partial_rig(const JsonField& root);
PartialRig parse_kinect(const JsonField& root, const KinectModes& modes);
PartialRig parse_opencv(const JsonField& root);  ///< No cameras if it has none of OpenCV's keys.
PartialRig parse_open3d(const JsonField& root);
std::optional<float> open3d_depth_unit_m(const JsonField& root);  ///< It is the inverse of "depth_scale".
PartialRig parse_kalibr(const JsonField& root);
PartialRig parse_cwipc(const JsonField& root);
PartialRig parse_panoptic(const JsonField& root);

/// The factory calibration of a Kinect that has these lenses in NFOV_UNBINNED and 720P.
std::string kinect_calibration_json(const Camera& camera);

/// The numbers of a list, a list of rows, or an OpenCV matrix, row after row. Throws unless there are `count`, if
/// given.
std::vector<float> numbers_of(const JsonField& field, std::optional<std::size_t> count = {});

/// Throws, naming `field`, unless the matrix is a rotation and a translation.
Pose checked_pose(const Eigen::Matrix4f& matrix, const JsonField& field);
Pose checked_pose(const JsonField& rotation, const JsonField& translation, float unit_m = 1);

/// A camera's name: text that can be a folder's.
std::string parse_name(const JsonField& field);

}  // namespace vrecon
