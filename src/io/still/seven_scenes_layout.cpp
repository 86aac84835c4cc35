#include <vrecon/core/error.hpp>

#include "io/still/still_layouts.hpp"

namespace vrecon {
namespace {

constexpr std::string_view kFramePrefix = "frame-", kPoseEnding = ".pose.txt";

std::vector<Path> list_pose_files(const Path& folder) {
  std::vector<Path> files = list_files(folder, {".txt"});
  std::erase_if(files, [](const Path& file) {
    return !file.filename().string().starts_with(kFramePrefix) || !file.string().ends_with(kPoseEnding);
  });
  return files;
}

StillSequence::Shot read_shot(const Path& pose_file) {
  const std::string stem = pose_file.string().substr(0, pose_file.string().size() - kPoseEnding.size());
  const std::optional<std::int64_t> number = frame_number(stem.substr(stem.rfind(kFramePrefix) + kFramePrefix.size()));
  if (!number) {
    throw Error("{} is not named after a frame number; expected a name such as frame-000012.pose.txt",
                pose_file.string());
  }
  StillSequence::Shot shot{.number = *number,
                           .depth = stem + ".depth.png",
                           .world_from_depth = pose_by_rows(read_numbers(pose_file, 16).data(), pose_file)};
  for (const char* ending : {".color.jpg", ".color.png"}) {
    if (exists(Path(stem + ending))) shot.color = stem + ending;
  }
  return shot;
}

/// Returns the lens of the camera matrix in camera-intrinsics.txt or, without that file, the data set's default.
Lens read_lens(const Path& folder) {
  const Path file = folder / "camera-intrinsics.txt";
  if (!exists(file)) return {.fx = 585, .fy = 585, .cx = 320, .cy = 240};
  const Eigen::Matrix3f k = Eigen::Matrix3f(read_numbers(file, 9).data()).transpose();
  return {.fx = k(0, 0), .fy = k(1, 1), .cx = k(0, 2), .cy = k(1, 2)};
}

}  // namespace

bool is_seven_scenes(const Path& folder) { return !list_pose_files(folder).empty(); }

void read_seven_scenes(const Path& folder, StillSequence& sequence) {
  for (const Path& file : list_pose_files(folder)) sequence.shots.push_back(read_shot(file));
  sequence.camera.depth = read_lens(folder);
}

}  // namespace vrecon
