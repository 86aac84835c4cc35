#pragma once

#include <vrecon/io/partial_rig.hpp>
#include <vrecon/io/still_sequence.hpp>

/// The folder layouts of still scenes. Each reader fills in the shots, and as much of the camera as its layout gives.
/// A focal length or image size that stays unknown is 0.
namespace vrecon {

/// The TUM RGB-D layout has the lists depth.txt, rgb.txt and groundtruth.txt, each with its own times.
bool is_tum(const Path& folder);
void read_tum(const Path& folder, StillSequence& sequence);

/// The 7-Scenes layout has frame-NNNNNN.pose.txt, .depth.png and .color.png for each frame.
bool is_seven_scenes(const Path& folder);
void read_seven_scenes(const Path& folder, StillSequence& sequence);

/// Open3D's layout has folders of depth images and photos, and a .log file with one pose for each, in order. Its file
/// of intrinsics is read only if `needs_lens`.
bool is_open3d(const Path& folder);
void read_open3d(const Path& folder, StillSequence& sequence, bool needs_lens);

/// Returns the first camera of any calibration file. Throws unless it has a lens.
PartialCamera read_first_camera(const Path& file);

/// Returns all numbers of a text file. Throws unless they make up whole records of this many.
std::vector<float> read_numbers(const Path& path, std::size_t numbers_per_record);

/// Returns the pose of a 4 x 4 matrix that is given by rows. Throws an Error that names `file` unless it is rigid.
Pose pose_by_rows(const float* numbers, const Path& file);

}  // namespace vrecon
