#include <set>
#include <vrecon/io/rig_import.hpp>

#include "io/calibration/calibration_formats.hpp"
#include "io/recordings/recording.hpp"

namespace vrecon {
namespace {

PartialRig parse_by_keys(const JsonField& root, const KinectModes& modes) {
  if (!root.value.is_object()) return {};
  if (root.find("CalibrationInformation")) return parse_kinect(root, modes);
  if (root.find("cam0") || root.find("cam1")) return parse_kalibr(root);
  if (root.find("intrinsic_matrix") || root.find("parameters") ||
      (root.find("extrinsic") && root.value["extrinsic"].is_array()))
    return parse_open3d(root);
  if (const auto list = root.find("camera"); list && list->value.is_array()) return parse_cwipc(root);
  if (const auto list = root.find("cameras"); list && !list->items().empty()) {
    return list->item(0).find("K") ? parse_panoptic(root) : parse_partial_rig(root);
  }
  return parse_opencv(root);
}

PartialRig read_facts(const Path& file, const KinectModes& modes) {
  if (is_recording(file)) {
    const RecordingInfo info = open_recording(file)->info();
    return {{info.camera}, info.fps};
  }
  PartialRig facts;
  read_tree(file, [&](const JsonField& root) {
    facts = parse_by_keys(root, modes);
    if (facts.cameras.empty()) {
      throw Error(
          "it has no camera under keys that vrecon knows; expected a recording, a rig.json, or a calibration from a "
          "Kinect, OpenCV, Open3D, Kalibr, cwipc or Panoptic");
    }
    std::set<std::string> names;
    for (const PartialCamera& camera : facts.cameras) {
      if (!camera.name.empty() && !names.insert(camera.name).second)
        throw Error("two cameras are named {}", camera.name);
    }
  });
  for (std::string& note : facts.notes) note = fmt::format("{}: {}", file.string(), note);
  return facts;
}

}  // namespace

PartialRig import_rig(std::span<const Path> files, const KinectModes& modes) {
  PartialRig rig;
  for (const Path& file : files) merge(rig, read_facts(file, modes));
  name_cameras(rig);
  return rig;
}

}  // namespace vrecon
