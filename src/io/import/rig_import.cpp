#include <set>
#include <vrecon/io/rig_import.hpp>

#include "camera/lens_checks.hpp"
#include "io/calibration/calibration_formats.hpp"
#include "io/recordings/recording.hpp"

namespace vrecon {
namespace {

/// Tells from a file's keys which tool wrote it, and parses it so. The result has no cameras if no format fits.
PartialRig parse_by_keys(const JsonField& root, const KinectModes& modes) {
  if (!root.value.is_object()) return {};
  if (root.find("CalibrationInformation")) return parse_kinect(root, modes);
  if (root.find("cam0") || root.find("cam1")) return parse_kalibr(root);
  const std::optional<JsonField> extrinsic = root.find("extrinsic");
  if (root.find("intrinsic_matrix") || root.find("parameters") || (extrinsic && extrinsic->value.is_array()))
    return parse_open3d(root);
  if (const auto list = root.find("camera"); list && list->value.is_array()) return parse_cwipc(root);
  if (const auto list = root.find("cameras"); list && !list->items().empty()) {
    return list->item(0).find("K") ? parse_panoptic(root) : parse_partial_rig(root);
  }
  return parse_opencv(root);
}

PartialRig import_file(const Path& file, const KinectModes& modes) {
  if (is_recording(file)) {
    const RecordingInfo info = open_recording(file)->info();
    return {.cameras = {info.camera}, .fps = info.fps};
  }
  PartialRig partial;
  read_tree(file, [&](const JsonField& root) {
    partial = parse_by_keys(root, modes);
    if (partial.cameras.empty()) {
      throw Error(
          "it has no camera under keys that vrecon knows; expected a recording, a rig.json, or a calibration from a "
          "Kinect, OpenCV, Open3D, Kalibr, cwipc or Panoptic");
    }
    std::set<std::string> names;
    for (const PartialCamera& camera : partial.cameras) {
      if (!camera.name.empty() && !names.insert(camera.name).second)
        throw Error("two cameras are named {}", camera.name);
    }
  });
  for (Warning& note : partial.notes) note.text = fmt::format("{}: {}", file.string(), note.text);
  return partial;
}

}  // namespace

PartialRig import_rig(std::span<const Path> files, const KinectModes& modes) {
  PartialRig rig;
  for (const Path& file : files) merge(rig, import_file(file, modes));
  name_cameras(rig);
  for (const PartialCamera& camera : rig.cameras)
    std::ranges::copy(check_lenses(camera.name, camera.depth, camera.color), std::back_inserter(rig.notes));
  return rig;
}

}  // namespace vrecon
