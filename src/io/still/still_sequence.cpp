#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/io/rig_import.hpp>
#include <vrecon/io/still_sequence.hpp>

#include "io/calibration/calibration_formats.hpp"
#include "io/capture/image_listing.hpp"
#include "io/text/line_reader.hpp"

namespace vrecon {
namespace {

constexpr std::string_view kSevenScenesPose = ".pose.txt";

template <class Visit>
void for_each_line(const Path& path, const Visit& visit) {
  LineReader lines(path);
  try {
    while (lines.next_line()) visit(lines);
  } catch (const Error& error) {
    throw Error("{}, line {}: {}", path.string(), lines.line_number(), error.what());
  }
}

/// All numbers of a file, which must make up whole records.
std::vector<float> read_numbers(const Path& path, std::size_t record) {
  std::vector<float> numbers;
  for_each_line(path, [&](LineReader& line) {
    while (!line.rest().empty()) numbers.push_back(float(line.number("a value")));
  });
  if (numbers.empty() || numbers.size() % record != 0)
    throw Error("{} has {} numbers; expected {} for each entry", path.string(), numbers.size(), record);
  return numbers;
}

Pose pose_by_rows(const float* numbers, const Path& file) {
  const Eigen::Matrix4f matrix = Eigen::Matrix4f(numbers).transpose();
  const Eigen::Matrix3f rotation = matrix.topLeftCorner<3, 3>();
  if (!rotation.isUnitary(0.02f) || rotation.determinant() < 0 || !matrix.row(3).head<3>().isZero(1e-3f)) {
    throw Error("{} has a pose that is not a rotation and a translation, by rows", file.string());
  }
  return Eigen::Translation3f(matrix.col(3).head<3>()) * Eigen::Quaternionf(rotation).normalized();
}

using TimedFiles = std::map<double, Path>;

TimedFiles read_tum_list(const Path& path) {
  TimedFiles files;
  for_each_line(path, [&](LineReader& line) {
    const double time_s = line.number("the time");
    files[time_s] = path.parent_path() / line.rest();
  });
  return files;
}

/// Between the two poses around that time, if both are near it; otherwise the nearer, if that is very near.
std::optional<Pose> pose_at(const std::map<double, Pose>& poses, double time_s) {
  const auto after = poses.lower_bound(time_s);
  if (after == poses.begin() || after == poses.end() || after->first - std::prev(after)->first > 0.1) {
    const auto near = poses.lower_bound(time_s - 0.02);
    return near != poses.end() && near->first < time_s + 0.02 ? std::optional(near->second) : std::nullopt;
  }
  const auto& [from_s, from] = *std::prev(after);
  const auto share = float((time_s - from_s) / (after->first - from_s));
  return Eigen::Translation3f((1 - share) * from.translation() + share * after->second.translation()) *
         Eigen::Quaternionf(from.linear()).slerp(share, Eigen::Quaternionf(after->second.linear()));
}

/// The layout has no lens, but its lists name the camera that the benchmark's authors calibrated.
Lens tum_lens(const Path& folder) {
  const std::string names = read_file(folder / "depth.txt").substr(0, 500) + absolute(folder).string();
  constexpr std::array<Lens, 3> kLenses = {{{640, 480, 517.3f, 516.5f, 318.6f, 255.3f},
                                            {640, 480, 520.9f, 521.0f, 325.1f, 249.7f},
                                            {640, 480, 535.4f, 539.2f, 320.1f, 247.6f}}};
  const std::size_t at = names.find("freiburg");
  const std::size_t camera = at == std::string::npos ? kLenses.size() : std::size_t(names[at + 8] - '1');
  return camera < kLenses.size() ? kLenses[camera] : Lens{};
}

void read_tum(const Path& folder, StillSequence& sequence) {
  std::map<double, Pose> poses;
  for_each_line(folder / "groundtruth.txt", [&](LineReader& line) {
    const double time_s = line.number("the time");
    Eigen::Vector<float, 7> v;
    for (float& value : v) value = float(line.number("a value of the pose"));
    if (!line.rest().empty() || !(std::abs(v.tail<4>().norm() - 1) < 0.02f))
      throw Error("expected time tx ty tz qx qy qz qw, with a quaternion of length 1");
    poses[time_s] = Eigen::Translation3f(v.head<3>()) * Eigen::Quaternionf(&v[3]).normalized();
  });
  const TimedFiles photos = exists(folder / "rgb.txt") ? read_tum_list(folder / "rgb.txt") : TimedFiles();
  std::int64_t count = 0;
  for (const auto& [time_s, depth] : read_tum_list(folder / "depth.txt")) {
    const std::optional<Pose> pose = pose_at(poses, time_s);
    const std::int64_t number = count++;
    if (!pose) continue;
    const auto last = photos.upper_bound(time_s + 0.02);
    const auto photo = std::ranges::min_element(photos.lower_bound(time_s - 0.02), last, {},
                                                [&](const auto& entry) { return std::abs(entry.first - time_s); });
    sequence.shots.push_back({number, depth, photo == last ? std::nullopt : std::optional(photo->second), *pose});
  }
  if (count > std::ssize(sequence.shots))
    sequence.warnings.push_back(fmt::format("{} depth image(s) have no pose near their time, and are left out",
                                            count - std::ssize(sequence.shots)));
  sequence.camera.depth_unit_m = 0.0002f;
  sequence.camera.depth = tum_lens(folder);
}

std::vector<Path> seven_scenes_poses(const Path& folder) {
  std::vector<Path> files = list_files(folder, {".txt"});
  std::erase_if(files, [](const Path& file) {
    return !file.filename().string().starts_with("frame-") || !file.string().ends_with(kSevenScenesPose);
  });
  return files;
}

void read_seven_scenes(const Path& folder, StillSequence& sequence) {
  for (const Path& file : seven_scenes_poses(folder)) {
    const std::string stem = file.string().substr(0, file.string().size() - kSevenScenesPose.size());
    const std::optional<std::int64_t> number = frame_number(stem.substr(stem.rfind("frame-") + 6));
    if (!number)
      throw Error("{} is not named after a frame number; expected a name such as frame-000012.pose.txt", file.string());
    StillSequence::Shot& shot = sequence.shots.emplace_back(*number, stem + ".depth.png", std::nullopt,
                                                            pose_by_rows(read_numbers(file, 16).data(), file));
    for (const char* ending : {".color.jpg", ".color.png"}) {
      if (exists(Path(stem + ending))) shot.color = stem + ending;
    }
  }
  std::vector<float> k = {585, 0, 320, 0, 585, 240};
  if (exists(folder / "camera-intrinsics.txt")) k = read_numbers(folder / "camera-intrinsics.txt", 9);
  sequence.camera.depth = {0, 0, k[0], k[4], k[2], k[5]};
}

PartialCamera camera_in(const Path& file) {
  PartialCamera camera = import_rig({&file, 1}).cameras.at(0);
  if (!camera.depth) throw Error("{} has no lens", file.string());
  return camera;
}

/// Open3D's tools keep `depth_scale`, the steps in a metre, with the intrinsics or in a configuration beside them.
void read_open3d_settings(const Path& folder, Camera& camera, bool needs_lens) {
  std::vector<Path> lenses;
  std::optional<float> unit_m;
  for (const Path& file : list_files(folder, {".json"})) {
    const std::string text = read_file(file);
    if (text.find("intrinsic_matrix") != std::string::npos) lenses.push_back(file);
    if (text.find("\"depth_scale\"") == std::string::npos) continue;
    read_tree(file, [&](const JsonField& root) {
      const std::optional<float> own_unit_m = open3d_depth_unit_m(root);
      if (unit_m && own_unit_m && unit_m != own_unit_m)
        throw Error("its depth_scale is not that of the file beside it");
      if (own_unit_m) unit_m = own_unit_m;
    });
  }
  camera.depth_unit_m = unit_m.value_or(camera.depth_unit_m);
  if (needs_lens && lenses.size() == 1) camera.depth = camera_in(lenses[0]).depth.value_or(Lens{});
}

void read_open3d(const Path& folder, StillSequence& sequence, bool needs_lens) {
  constexpr std::size_t kRecord = 19;
  const std::vector<Path> logs = list_files(folder, {".log"});
  if (logs.size() > 1 && !exists(folder / "trajectory.log"))
    throw Error("{} has {} .log files; expected one, or one named trajectory.log", folder.string(), logs.size());
  const Path log = logs.size() == 1 ? logs[0] : folder / "trajectory.log";
  if (logs.size() > 1) sequence.warnings.emplace_back("of several .log files, trajectory.log gives the poses");
  const std::vector<float> numbers = read_numbers(log, kRecord);
  const CameraImages images = list_camera_images(folder);
  std::ranges::copy(images.unused, std::back_inserter(sequence.warnings));
  if (!images.mask.empty()) sequence.warnings.push_back("not used: the masks in " + images.mask.folder.string());
  const std::size_t count = images.depth.names.size();
  if (numbers.size() != kRecord * count || (!images.color.empty() && images.color.names.size() != count)) {
    throw Error(
        "{} has {} depth images, {} photos and {} poses; expected as many of each, since they are paired in order",
        folder.string(), count, images.color.names.size(), numbers.size() / kRecord);
  }
  for (int i = 0; std::cmp_less(i, count); ++i) {
    const auto photo = images.color.empty() ? std::nullopt : std::optional(images.color.file(i));
    sequence.shots.push_back({i, images.depth.file(i), photo, pose_by_rows(&numbers[kRecord * i + 3], log)});
  }
  read_open3d_settings(folder, sequence.camera, needs_lens);
}

bool is_tum(const Path& folder) { return exists(folder / "depth.txt") && exists(folder / "groundtruth.txt"); }

}  // namespace

View StillSequence::read(const Shot& shot) const {
  constexpr std::uint16_t kSevenScenesNone = 65535;
  FrameSet frame{shot.number};
  View& view = frame.views.emplace_back(read_depth(shot.depth, camera));
  std::ranges::replace(view.depth.pixels, kSevenScenesNone, 0);
  if (shot.color) view.color = read_color(*shot.color);
  validate(frame, {{camera}});
  return std::move(view);
}

bool is_still_sequence(const Path& folder) {
  if (!is_directory(folder)) return false;
  return is_tum(folder) || !seven_scenes_poses(folder).empty() ||
         (!list_files(folder, {".log"}).empty() && find_image_folder(folder, ImageKind::kDepth));
}

StillSequence open_still_sequence(const Path& folder, const CaptureOptions& options) {
  if (!is_still_sequence(folder)) throw Error("{} is not in the TUM, 7-Scenes or Open3D layout", folder.string());
  StillSequence sequence{{"camera"}};
  if (is_tum(folder)) {
    read_tum(folder, sequence);
  } else if (!seven_scenes_poses(folder).empty()) {
    read_seven_scenes(folder, sequence);
  } else {
    read_open3d(folder, sequence, !options.rig_file);
  }
  std::erase_if(sequence.shots, [&](const StillSequence::Shot& shot) { return !options.frames.contains(shot.number); });
  if (sequence.shots.empty()) throw Error("{} has no frame with a pose in the range asked for", folder.string());

  Camera& camera = sequence.camera;
  if (options.rig_file) {
    const PartialCamera given = camera_in(*options.rig_file);
    camera.depth = given.depth.value_or(Lens{});
    camera.depth_unit_m = given.depth_unit_m.value_or(camera.depth_unit_m);
  }
  if (camera.depth.fx == 0)
    throw Error("{} does not say which lens it has; expected a calibration file as the rig", folder.string())
        .about("rig");
  adopt_depth_format(camera, sequence.shots.size(), [&](int place) { return sequence.shots[place].depth; });
  if (camera.depth.width == 0) {
    const Image<std::uint16_t> first = read_depth(sequence.shots[0].depth, camera);
    camera.depth.width = first.width, camera.depth.height = first.height;
  }
  validate(Rig{{camera}});
  return sequence;
}

}  // namespace vrecon
