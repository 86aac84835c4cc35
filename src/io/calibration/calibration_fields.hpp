#pragma once

#include "io/text/json_field.hpp"

/// Reads the values that all calibration formats have: matrices, poses and names. An error names the field at fault.
namespace vrecon {

/// Returns the numbers of a list, a list of rows, or an OpenCV matrix, row after row. If `count` is given, it throws
/// unless there are that many.
std::vector<float> numbers_of(const JsonField& field, std::optional<std::size_t> count = {});

/// Returns whether a matrix is a rotation, allowing for files that give only two or three digits.
bool is_rotation(const Eigen::Matrix3f& matrix);

/// Returns the matrix as a pose. Throws an Error that names `field` unless it is a rotation and a translation.
Pose checked_pose(const Eigen::Matrix4f& matrix, const JsonField& field);

/// Returns the pose of a rotation that is given by rows and a translation that is given in units of `unit_m`.
Pose checked_pose(const JsonField& rotation, const JsonField& translation, float unit_m = 1);

/// Returns a camera's name, which must be fit to be the name of its folder.
std::string parse_name(const JsonField& field);

}  // namespace vrecon
