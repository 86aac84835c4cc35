#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/io/capture.hpp>
#include <vrecon/io/rig_file.hpp>

#include "io/recordings/live_capture.hpp"
#include "io/recordings/recording_set.hpp"
#include "options/option_makers.hpp"

namespace vrecon {
namespace {

constexpr std::string_view kLive = "realsense:";

bool is_live(const Path& path) { return path.string().starts_with(kLive) && !exists(path); }

/// Returns whether a folder is a capture folder, even though recordings may lie in it too.
bool has_camera_folders(const Path& folder) {
  return std::ranges::any_of(std::filesystem::directory_iterator(folder), [](const Path& entry) {
    std::error_code unreadable;
    return is_directory(entry / "depth", unreadable);
  });
}

/// Returns none if the paths are one capture folder.
std::vector<std::unique_ptr<Recording>> open_recordings(std::span<const Path> paths) {
  std::vector<Path> files(paths.begin(), paths.end());
  if (paths.size() == 1 && is_directory(paths[0])) {
    files = list_files(paths[0], recording_extensions());
    if (!files.empty() && has_camera_folders(paths[0])) return {};
  }
  std::vector<std::unique_ptr<Recording>> recordings;
  for (const Path& file : files) {
    if (!exists(file))
      throw Error("{} is not a folder or a file; expected a capture folder or recordings", file.string());
    recordings.push_back(open_recording(file));
  }
  return recordings;
}

std::vector<std::unique_ptr<LiveCamera>> open_live_cameras(std::span<const Path> paths) {
  std::vector<std::unique_ptr<LiveCamera>> cameras;
  for (const Path& path : paths) {
    if (!is_live(path)) throw Error("{} is given with live cameras; expected all live or all files", path.string());
    const std::vector<std::string> serials =
        path == kLive ? list_realsense_cameras() : std::vector{path.string().substr(kLive.size())};
    if (serials.empty()) throw Error("no RealSense camera is plugged in");
    for (const std::string& serial : serials) cameras.push_back(open_realsense(serial));
  }
  return cameras;
}

/// Returns the recording's lens, unless the rig has its own for images of that size.
std::optional<Lens> choose(const std::optional<Lens>& recorded, const std::optional<Lens>& given) {
  return recorded && given && given->width == recorded->width && given->height == recorded->height ? given : recorded;
}

/// Returns the rig's cameras that were recorded, completed from their recordings, which it puts in the same order.
/// A recording belongs to the camera that has its serial number or its file's name. If none does, they go in order.
template <class Source>
std::vector<PartialCamera> match_cameras(const std::vector<PartialCamera>& given,
                                         std::vector<std::unique_ptr<Source>>& recordings) {
  const auto place_of = [&](const std::unique_ptr<Source>& recording) {
    const RecordingInfo& info = recording->info();
    const std::string& serial = info.camera.serial;
    const auto named = std::ranges::find(given, Path(info.source).stem().string(), &PartialCamera::name);
    if (named != given.end() && (named->serial.empty() || named->serial == serial)) return named;
    return std::ranges::find_if(
        given, [&](const PartialCamera& c) { return !serial.empty() && (c.serial == serial || c.name == serial); });
  };
  const bool in_order =
      given.size() == recordings.size() &&
      std::ranges::all_of(given, [](const PartialCamera& camera) { return camera.serial.empty(); }) &&
      std::ranges::all_of(recordings, [&](const auto& recording) { return place_of(recording) == given.end(); });
  if (!in_order) std::ranges::stable_sort(recordings, {}, place_of);
  std::vector<PartialCamera> cameras;
  for (std::size_t r = 0; r < recordings.size(); ++r) {
    const RecordingInfo& info = recordings[r]->info();
    const auto own = in_order ? given.begin() + std::ptrdiff_t(r) : place_of(recordings[r]);
    if (own == given.end()) {
      throw Error(
          "{} (serial number {}) is of no camera in the rig; expected a camera with that serial, or named as the file "
          "is",
          info.source, info.camera.serial);
    }
    PartialCamera& camera = cameras.emplace_back(*own);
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

/// Returns the rig to use where the user gave none. Its cameras are named after their files or, where that would not
/// tell them apart, their serial numbers. A single camera is the world's origin; several have no poses.
template <class Source>
PartialRig bare_rig(const std::vector<std::unique_ptr<Source>>& recordings) {
  const auto stem_of = [](const auto& recording) { return Path(recording->info().source).stem().string(); };
  PartialRig partial;
  for (const auto& recording : recordings) {
    const std::string& serial = recording->info().camera.serial;
    const bool by_file =
        std::is_same_v<Source, Recording> && std::ranges::count(recordings, stem_of(recording), stem_of) == 1;
    partial.cameras.push_back({.name = by_file ? stem_of(recording) : serial, .serial = serial});
  }
  if (recordings.size() == 1) partial.cameras[0].world_from_depth = Pose::Identity();
  return partial;
}

Path rig_file_for(const Path& capture, const OpenOptions& options) {
  return options.rig_file.value_or((is_directory(capture) ? capture : capture.parent_path()) / "rig.json");
}

PartialRig given_rig(const Path& capture, const OpenOptions& options) {
  return options.rig ? to_partial(*options.rig) : read_partial_rig(rig_file_for(capture, options));
}

Rig complete_rig(PartialRig partial, const Path& capture, const OpenOptions& options) {
  if (options.without_poses) {
    partial.up.reset();
    for (PartialCamera& camera : partial.cameras) camera.world_from_depth = Pose::Identity();
  }
  try {
    return complete(partial);
  } catch (const Error& error) {
    const Path file = rig_file_for(capture, options);
    throw error.within((exists(file) ? file : capture).string());
  }
}

/// Makes one capture, a RecordingSet or a LiveCapture, of sources that bring their own lenses.
template <class Capture, class Source>
std::unique_ptr<Capture> join(std::vector<std::unique_ptr<Source>> sources, const Path& first_path,
                              const OpenOptions& options) {
  const bool has_rig = options.rig || options.rig_file || exists(rig_file_for(first_path, options));
  if (!has_rig && sources.size() > 1 && !options.without_poses) {
    throw Error("the {} recordings need the cameras' poses; expected a rig, which can be calibrated or imported",
                sources.size())
        .about("rig");
  }
  PartialRig partial = has_rig ? given_rig(first_path, options) : bare_rig(sources);
  const std::vector<PartialCamera> given = partial.cameras;
  partial.cameras = match_cameras(given, sources);
  auto capture = std::make_unique<Capture>(std::move(sources), complete_rig(partial, first_path, options), options);
  for (const PartialCamera& camera : given) {
    if (std::ranges::count(partial.cameras, camera.name, &PartialCamera::name) == 0)
      capture->add_warning(
          {WarningCode::kMissingCamera, camera.name + " is in the rig, but has no recording", camera.name});
  }
  return capture;
}

/// Returns the shortest focal length with which a camera's photos still serve to colour points `spacing_m` apart.
float least_focal_px(const Camera& camera, const Rig& rig, float spacing_m) {
  constexpr float kOutlineFocalPx = 600;  // The survey aligns the photos' outlines to a tenth of a degree.
  // The subject is taken to be at most this far away, or else this many times as far as the middle of the rig.
  constexpr float kSubjectDistanceM = 3, kBeyondMiddle = 1.5f;
  Vec3 middle_m = Vec3::Zero();
  for (const Camera& other : rig.cameras) middle_m += other.world_from_depth.translation() / float(rig.cameras.size());
  const float to_middle_m = (middle_m - camera.world_from_depth.translation()).norm();
  return std::max(kOutlineFocalPx, std::max(kSubjectDistanceM, kBeyondMiddle * to_middle_m) / spacing_m);
}

}  // namespace

std::unique_ptr<FrameSource> open_capture(std::span<const Path> paths, const OpenOptions& options) {
  if (paths.empty()) throw Error("no capture is given");
  if (std::ranges::any_of(paths, is_live)) return join<LiveCapture>(open_live_cameras(paths), paths[0], options);
  std::vector<std::unique_ptr<Recording>> recordings = open_recordings(paths);
  std::unique_ptr<StoredCapture> capture;
  if (recordings.empty()) {
    const Rig rig = complete_rig(given_rig(paths[0], options), paths[0], options);
    capture = std::make_unique<CaptureFolder>(paths[0], rig, options.frames, options.clocks);
  } else {
    capture = join<RecordingSet>(std::move(recordings), paths[0], options);
  }
  const Rig& rig = capture->rig();
  for (std::size_t c = 0; options.color_spacing_m && c < rig.cameras.size(); ++c)
    capture->reduce_photos(c, least_focal_px(rig.cameras[c], rig, *options.color_spacing_m));
  return capture;
}

std::vector<Option> option_table(OpenOptions& options) {
  return {make_option("frames", options.frames, "A:B, the frames numbered from A up to, but without, B", "A:B"),
          make_option("rig", options.rig_file, "Use this file instead of CAPTURE/rig.json", "FILE"),
          make_option("time_offset_ms", options.clocks.offsets_ms, "Add X to this camera's timestamps; may be repeated",
                      "CAMERA=X")};
}

std::vector<Image<std::uint16_t>> read_empty_room(std::span<const Path> paths, const Rig& rig) {
  constexpr int kFrames = 9;
  const std::unique_ptr<FrameSource> source = open_capture(paths, {.rig = rig, .clocks = {.align_starts = true}});
  const std::vector<Camera>& cameras = source->rig().cameras;
  if (cameras.size() != rig.cameras.size()) {
    throw Error("the empty room has {} recordings; expected one from each of the {} cameras", cameras.size(),
                rig.cameras.size());
  }
  std::vector<Image<std::uint16_t>> depths = steady_depth(rig, sample_frames(*source, kFrames));
  // The empty room may have been saved in another depth unit than the capture.
  for (std::size_t c = 0; c < cameras.size(); ++c) {
    const float scale = cameras[c].depth_unit_m / rig.cameras[c].depth_unit_m;
    for (std::uint16_t& depth : depths[c].pixels) {
      const float steps = scale * float(depth);
      depth = steps < std::numeric_limits<std::uint16_t>::max() ? std::uint16_t(round_int(steps)) : 0;
    }
  }
  return depths;
}

}  // namespace vrecon
