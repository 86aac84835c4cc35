#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/io/capture.hpp>
#include <vrecon/io/recording_set.hpp>
#include <vrecon/io/rig_file.hpp>
#include <vrecon/sensor/stage.hpp>

namespace vrecon {
namespace {

using Recordings = std::vector<std::unique_ptr<Recording>>;
constexpr std::string_view kLive = "realsense:";

bool is_live(const Path& path) { return path.string().starts_with(kLive) && !exists(path); }

bool has_camera_folders(const Path& folder) {
  return std::ranges::any_of(std::filesystem::directory_iterator(folder), [](const Path& entry) {
    std::error_code unreadable;
    return is_directory(entry / "depth", unreadable);
  });
}

/// None if the paths are one capture folder.
Recordings open_recordings(std::span<const Path> paths) {
  Recordings recordings;
  if (paths.size() == 1 && is_directory(paths[0])) {
    if (has_camera_folders(paths[0])) return recordings;
    for (const Path& file : list_files(paths[0], {".mkv", ".bag"})) recordings.push_back(open_recording(file));
    return recordings;
  }
  for (const Path& path : paths) {
    if (!is_live(path)) {
      if (!exists(path))
        throw Error("{} is not a folder or a file; expected a capture folder or recordings", path.string());
      recordings.push_back(open_recording(path));
      continue;
    }
    const std::vector<std::string> serials =
        path == kLive ? list_realsense_cameras() : std::vector{path.string().substr(kLive.size())};
    if (serials.empty()) throw Error("no RealSense camera is plugged in");
    for (const std::string& serial : serials) recordings.push_back(open_realsense(serial));
  }
  return recordings;
}

/// The recording's lens, unless the rig has its own for images of that size.
std::optional<Lens> choose(const std::optional<Lens>& recorded, const std::optional<Lens>& given) {
  return recorded && given && given->width == recorded->width && given->height == recorded->height ? given : recorded;
}

/// Returns the rig's cameras that were recorded, completed from their recordings, which it puts in the same order.
/// A recording belongs to the camera that has its serial number or its file's name. If none does, they go in order.
std::vector<CameraFacts> match_cameras(const std::vector<CameraFacts>& given, Recordings& recordings) {
  const auto place_of = [&](const std::unique_ptr<Recording>& recording) {
    const RecordingInfo& info = recording->info();
    const std::string& serial = info.camera.serial;
    const auto named = std::ranges::find(given, Path(info.source).stem().string(), &CameraFacts::name);
    if (named != given.end() && (named->serial.empty() || named->serial == serial)) return named;
    return std::ranges::find_if(
        given, [&](const CameraFacts& c) { return !serial.empty() && (c.serial == serial || c.name == serial); });
  };
  const bool in_order =
      given.size() == recordings.size() &&
      std::ranges::all_of(given, [](const CameraFacts& camera) { return camera.serial.empty(); }) &&
      std::ranges::all_of(recordings, [&](const auto& recording) { return place_of(recording) == given.end(); });
  if (!in_order) std::ranges::stable_sort(recordings, {}, place_of);
  std::vector<CameraFacts> cameras;
  for (std::size_t r = 0; r < recordings.size(); ++r) {
    const RecordingInfo& info = recordings[r]->info();
    const auto own = in_order ? given.begin() + std::ptrdiff_t(r) : place_of(recordings[r]);
    if (own == given.end()) {
      throw Error(
          "{} (serial number {}) is of no camera in the rig; expected a camera with that serial, or named as the file "
          "is",
          info.source, info.camera.serial);
    }
    CameraFacts& camera = cameras.emplace_back(*own);
    camera.serial = info.camera.serial;
    camera.depth_unit_m = info.camera.depth_unit_m;
    camera.depth = choose(info.camera.depth, own->depth);
    camera.color = choose(info.camera.color, own->color);
    if (!own->color || !own->color_from_depth) camera.color_from_depth = info.camera.color_from_depth;
    if (camera.pose_of_color && !camera.color_from_depth)
      throw Error("{}: the rig places its colour camera, which {} does not describe", camera.name, info.source);
    camera.resolve_pose();
    if (!camera.color) camera.color_from_depth.reset();
  }
  return cameras;
}

/// Cameras named after their files or, where that would not tell them apart, their serial numbers. One alone is the
/// world's origin; more have no poses.
RigFacts bare_rig(const Recordings& recordings) {
  const auto stem_of = [](const auto& recording) { return Path(recording->info().source).stem().string(); };
  RigFacts facts;
  for (const auto& recording : recordings) {
    const std::string& serial = recording->info().camera.serial;
    const bool by_file = !recording->info().live && std::ranges::count(recordings, stem_of(recording), stem_of) == 1;
    facts.cameras.push_back({by_file ? stem_of(recording) : serial, serial});
  }
  if (recordings.size() == 1) facts.cameras[0].world_from_depth = Pose::Identity();
  return facts;
}

}  // namespace

std::unique_ptr<FrameSource> open_capture(std::span<const Path> paths, const OpenOptions& options) {
  if (paths.empty()) throw Error("no capture is given");
  Recordings recordings = open_recordings(paths);
  const Path file =
      options.rig_file.value_or((is_directory(paths[0]) ? paths[0] : paths[0].parent_path()) / "rig.json");
  RigFacts facts;
  if (options.rig) {
    facts = facts_of(*options.rig);
  } else if (options.rig_file || recordings.empty() || exists(file)) {
    facts = read_rig_facts(file);
  } else if (recordings.size() == 1 || options.without_poses) {
    facts = bare_rig(recordings);
  } else {
    throw Error(
        "the {} recordings need the cameras' poses; give --rig FILE, which vrecon-rig calibrate or import can make",
        recordings.size());
  }
  const std::vector<CameraFacts> given = facts.cameras;
  if (!recordings.empty()) facts.cameras = match_cameras(given, recordings);
  if (options.without_poses) {
    facts.up.reset();
    for (CameraFacts& camera : facts.cameras) camera.world_from_depth = Pose::Identity();
  }
  Rig rig;
  try {
    rig = complete(facts);
  } catch (const Error& error) {
    throw Error("{}: {}", (exists(file) ? file : paths[0]).string(), error.what());
  }
  if (recordings.empty()) return std::make_unique<CaptureFolder>(paths[0], rig, options.frames);
  auto source = std::make_unique<RecordingSet>(std::move(recordings), rig, options.frames);
  for (const CameraFacts& camera : given) {
    if (std::ranges::count(rig.cameras, camera.name, &Camera::name) == 0)
      source->add_warning(camera.name + " is in the rig, but has no recording");
  }
  return source;
}

std::vector<Image<std::uint16_t>> read_empty_room(std::span<const Path> paths, const Rig& rig) {
  constexpr int kFrames = 9;
  const std::unique_ptr<FrameSource> source = open_capture(paths, {.rig = rig});
  if (source->rig().cameras.size() != rig.cameras.size()) {
    throw Error("the empty room has {} recordings; expected one from each of the {} cameras",
                source->rig().cameras.size(), rig.cameras.size());
  }
  return steady_depth(rig, sample_depth(*source, kFrames));
}

}  // namespace vrecon
