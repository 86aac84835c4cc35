#include <algorithm>
#include <map>
#include <vrecon/core/error.hpp>

#include "io/still/still_layouts.hpp"
#include "io/text/line_reader.hpp"

namespace vrecon {
namespace {

/// The benchmark's depth images have 5000 steps in a metre.
constexpr float kDepthUnitM = 0.0002f;

/// A photo or a single pose belongs to a depth image if their times differ by no more than this.
constexpr double kLargestTimeDifferenceS = 0.02;

/// The camera's motion is interpolated between two poses that are no further apart than this.
constexpr double kLongestInterpolationS = 0.1;

/// Both map a time in seconds to what was recorded then.
using TimedFiles = std::map<double, Path>;
using Trajectory = std::map<double, Pose>;

TimedFiles read_file_list(const Path& path) {
  TimedFiles files;
  for_each_line(path, [&](LineReader& line) {
    const double time_s = line.number("the time");
    files[time_s] = path.parent_path() / line.rest();
  });
  return files;
}

Trajectory read_trajectory(const Path& path) {
  constexpr float kNormTolerance = 0.02f;
  Trajectory poses;
  for_each_line(path, [&](LineReader& line) {
    const double time_s = line.number("the time");
    Vec3 translation;
    Eigen::Quaternionf rotation;
    for (float& value : translation) value = float(line.number("a value of the pose"));
    for (float& value : rotation.coeffs()) value = float(line.number("a value of the pose"));
    if (!line.rest().empty() || !(std::abs(rotation.norm() - 1) < kNormTolerance))
      throw Error("expected time tx ty tz qx qy qz qw, with a quaternion of length 1");
    poses[time_s] = Eigen::Translation3f(translation) * rotation.normalized();
  });
  return poses;
}

/// Interpolates between the two poses around a time. Where the trajectory has a gap, or has ended, it returns a pose
/// that was recorded at nearly that time, or else nothing.
std::optional<Pose> pose_at(const Trajectory& poses, double time_s) {
  const auto after = poses.lower_bound(time_s);
  if (after == poses.begin() || after == poses.end() ||
      after->first - std::prev(after)->first > kLongestInterpolationS) {
    const auto near = poses.lower_bound(time_s - kLargestTimeDifferenceS);
    if (near == poses.end() || near->first >= time_s + kLargestTimeDifferenceS) return std::nullopt;
    return near->second;
  }
  const auto& [from_s, from] = *std::prev(after);
  const auto& [to_s, to] = *after;
  const auto share = float((time_s - from_s) / (to_s - from_s));
  return Eigen::Translation3f((1 - share) * from.translation() + share * to.translation()) *
         Eigen::Quaternionf(from.linear()).slerp(share, Eigen::Quaternionf(to.linear()));
}

/// Returns the photo that is nearest to a time, if any is near enough.
std::optional<Path> photo_at(const TimedFiles& photos, double time_s) {
  const auto first = photos.lower_bound(time_s - kLargestTimeDifferenceS);
  const auto end = photos.upper_bound(time_s + kLargestTimeDifferenceS);
  if (first == end) return std::nullopt;
  const auto distance_s = [&](const TimedFiles::value_type& photo) { return std::abs(photo.first - time_s); };
  return std::ranges::min_element(first, end, {}, distance_s)->second;
}

/// The layout has no lens. But the header of depth.txt, or the folder's name, says which of the benchmark's three
/// cameras it is, as "freiburg1" to "freiburg3". This returns that camera's published intrinsics, or an unknown lens.
Lens benchmark_lens(const Path& folder) {
  constexpr std::array<Lens, 3> kLenses = {{
      {.width = 640, .height = 480, .fx = 517.3f, .fy = 516.5f, .cx = 318.6f, .cy = 255.3f},
      {.width = 640, .height = 480, .fx = 520.9f, .fy = 521.0f, .cx = 325.1f, .cy = 249.7f},
      {.width = 640, .height = 480, .fx = 535.4f, .fy = 539.2f, .cx = 320.1f, .cy = 247.6f},
  }};
  constexpr std::size_t kHeaderBytes = 500;
  constexpr std::string_view kCameraName = "freiburg";
  const std::string text = read_file(folder / "depth.txt").substr(0, kHeaderBytes) + absolute(folder).string();
  const std::size_t at = text.find(kCameraName);
  if (at == std::string::npos) return {};
  const char digit = text[at + kCameraName.size()];
  return digit >= '1' && digit <= '3' ? kLenses[digit - '1'] : Lens{};
}

}  // namespace

bool is_tum(const Path& folder) { return exists(folder / "depth.txt") && exists(folder / "groundtruth.txt"); }

void read_tum(const Path& folder, StillSequence& sequence) {
  const Trajectory poses = read_trajectory(folder / "groundtruth.txt");
  const TimedFiles photos = exists(folder / "rgb.txt") ? read_file_list(folder / "rgb.txt") : TimedFiles();
  const TimedFiles depths = read_file_list(folder / "depth.txt");
  std::int64_t number = 0;
  for (const auto& [time_s, depth] : depths) {
    if (const std::optional<Pose> pose = pose_at(poses, time_s)) {
      sequence.shots.push_back(
          {.number = number, .depth = depth, .color = photo_at(photos, time_s), .world_from_depth = *pose});
    }
    ++number;
  }
  if (const std::size_t unposed = depths.size() - sequence.shots.size(); unposed > 0)
    sequence.warnings.push_back(
        {WarningCode::kUnusedImages,
         fmt::format("{} depth image(s) have no pose near their time, and are left out", unposed)});
  sequence.camera.depth_unit_m = kDepthUnitM;
  sequence.camera.depth = benchmark_lens(folder);
}

}  // namespace vrecon
