#include <utility>
#include <vrecon/core/error.hpp>

#include "io/calibration/calibration_formats.hpp"
#include "io/capture/image_listing.hpp"
#include "io/still/still_layouts.hpp"

namespace vrecon {
namespace {

/// Each record of a .log file is three integers, which are not used, and then a 4 x 4 pose by rows.
constexpr std::size_t kRecordHeader = 3, kRecordLength = kRecordHeader + 16;

/// Returns the folder's only .log file, or else the one that is named trajectory.log.
Path choose_log(const Path& folder, std::vector<Warning>& warnings) {
  const std::vector<Path> logs = list_files(folder, {".log"});
  if (logs.size() == 1) return logs[0];
  if (!exists(folder / "trajectory.log"))
    throw Error("{} has {} .log files; expected one, or one named trajectory.log", folder.string(), logs.size());
  warnings.push_back({WarningCode::kCalibrationFile, "of several .log files, trajectory.log gives the poses"});
  return folder / "trajectory.log";
}

/// Reads the depth unit and the lens from the folder's JSON files. Open3D's tools keep `depth_scale`, the steps in a
/// metre, either with the intrinsics or in a configuration beside them.
void read_settings(const Path& folder, Camera& camera, bool needs_lens) {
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
  if (needs_lens && lenses.size() == 1) camera.depth = read_first_camera(lenses[0]).depth.value_or(Lens{});
}

}  // namespace

bool is_open3d(const Path& folder) {
  return !list_files(folder, {".log"}).empty() && find_image_folder(folder, ImageKind::kDepth);
}

void read_open3d(const Path& folder, StillSequence& sequence, bool needs_lens) {
  const Path log = choose_log(folder, sequence.warnings);
  const std::vector<float> numbers = read_numbers(log, kRecordLength);
  const CameraImages images = list_camera_images(folder);
  for (const std::string& line : images.unused) sequence.warnings.push_back({WarningCode::kUnusedImages, line});
  if (!images.mask.empty())
    sequence.warnings.push_back({WarningCode::kUnusedImages, "not used: the masks in " + images.mask.folder.string()});
  const std::size_t count = images.depth.names.size();
  if (numbers.size() != kRecordLength * count || (!images.color.empty() && images.color.names.size() != count)) {
    throw Error(
        "{} has {} depth images, {} photos and {} poses; expected as many of each, since they are paired in order",
        folder.string(), count, images.color.names.size(), numbers.size() / kRecordLength);
  }
  for (int i = 0; std::cmp_less(i, count); ++i) {
    sequence.shots.push_back({.number = i,
                              .depth = images.depth.file(i),
                              .color = images.color.empty() ? std::nullopt : std::optional(images.color.file(i)),
                              .world_from_depth = pose_by_rows(&numbers[kRecordLength * i + kRecordHeader], log)});
  }
  read_settings(folder, sequence.camera, needs_lens);
}

}  // namespace vrecon
