#include "synth/simulated_capture.hpp"

#include <deque>
#include <mutex>
#include <nlohmann/json.hpp>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/io/capture_folder.hpp>
#include <vrecon/io/mesh_file.hpp>
#include <vrecon/io/rig_file.hpp>

#include "synth/camera_ring.hpp"
#include "synth/kinect_writer.hpp"
#include "synth/outer_surface.hpp"
#include "synth/room.hpp"

namespace vrecon {
namespace {

namespace fs = std::filesystem;

constexpr float kFps = 30;

// Marks a folder as simulated, and so as safe to overwrite. It holds the number of frames.
constexpr const char* kMarkFile = "simulated.json";
constexpr const char* kMarkKey = "simulated_frames";

[[noreturn]] void refuse_to_overwrite(const Path& path) {
  throw Error("{} is not from a simulated capture and would be overwritten; choose another folder", path.string());
}

/// Removes the files of an earlier simulation, and refuses to write over anything else.
void clear_earlier_simulation(const Path& out) {
  constexpr std::size_t kMaxMarkBytes = 1000;
  if (!fs::exists(out / kMarkFile)) {
    for (const char* name : {"capture", "truth"}) {
      if (fs::exists(out / name)) refuse_to_overwrite(out / name);
    }
    return;
  }
  const auto mark =
      nlohmann::json::parse(read_file(out / kMarkFile, kMaxMarkBytes), nullptr, /*allow_exceptions=*/false);
  if (!mark.contains(kMarkKey) || !mark[kMarkKey].is_number_unsigned()) refuse_to_overwrite(out / kMarkFile);
  const auto earlier_frames = mark[kMarkKey].get<std::int64_t>();

  std::vector<Path> folders = {out / "truth"};
  for (int c = 0; c < kMaxCameras; ++c) {
    fs::remove(out / "capture" / fmt::format("cam{}.mkv", c));
    for (const char* kind : {"depth", "mask", "color"})
      folders.push_back(out / "capture" / fmt::format("cam{}", c) / kind);
  }
  for (const Path& folder : folders) {
    if (!fs::exists(folder)) continue;
    for (const Path& file : list_files(folder, {".ply", ".png", ".jpg"})) {
      const std::optional<std::int64_t> number = frame_number(file);
      if (number && *number < earlier_frames) fs::remove(file);
    }
    if (fs::is_empty(folder)) fs::remove(folder);
  }
}

/// Clears and marks the folder, and writes both rigs.
void begin_simulation(const SimulatedCapture& capture, const Path& out) {
  clear_earlier_simulation(out);
  write_file(out / kMarkFile, nlohmann::json{{kMarkKey, capture.size()}}.dump() + "\n");
  write_rig(out / "capture" / "rig.json", capture.rig());
  write_rig(out / "truth" / "rig.json", capture.true_rig());
}

void write_truth(const Path& out, std::int64_t number, const Mesh& truth) {
  if (!truth.faces.empty()) write_ply(out / "truth" / (frame_name(number) + ".ply"), truth);
}

}  // namespace

SimulatedCapture::SimulatedCapture(Performance performance, const SimulationOptions& options)
    : performance_(std::move(performance)), options_(options) {
  if (options.frames < 1) throw Error("{} frames were asked for; expected at least 1", options.frames);
  subject_m_ = bounds(performance_(0));
  check_scene_size(subject_m_);
  const Vec3 middle_m = subject_m_.center();

  constexpr float kRadiusPerSize = 1.15f;  // The ring widens for a large subject, to keep all of it in view.
  RingOptions ring{.cameras = options.cameras};
  ring.radius_m = std::max(ring.radius_m, kRadiusPerSize * subject_m_.sizes().maxCoeff());
  Random random(options.seed);
  rig_ = make_ring(middle_m, ring, random);
  rig_.fps = kFps;
  if (options.room) {
    for (Camera& camera : rig_.cameras) make_kinect(camera, random, options.full_hd);
    room_ = make_room({middle_m.x(), subject_m_.min().y(), middle_m.z()}, rig_);
  }
  true_rig_ = rig_;
  if (options.pose_error_m > 0) miscalibrate(rig_, middle_m, options.pose_error_m, random);
  rig_.cameras[0] = true_rig_.cameras[0];
}

Mesh SimulatedCapture::subject_at(std::int64_t number) const {
  if (options_.act == Act::kPerform) return performance_(float(number) / kFps);
  if (options_.act == Act::kNobody) return {};
  const Vec3 middle_m = subject_m_.center();
  if (options_.act == Act::kBoard) {
    // These streams count down from the last one, so that they never meet those of the sensors' noise.
    Random random(options_.seed, std::uint32_t(-1 - number));
    return hold_board(true_rig_, int(number % options_.cameras), middle_m, random);
  }
  Mesh mesh = performance_(0);
  const Eigen::AngleAxisf turn(2 * kPi * float(number) / float(options_.frames), Vec3::UnitY());
  for (Vec3& vertex : mesh.vertices) vertex = middle_m + turn * (vertex - middle_m);
  return mesh;
}

std::optional<FrameSet> SimulatedCapture::next() {
  if (next_ == options_.frames) return std::nullopt;
  return record(next_++);
}

FrameSet SimulatedCapture::record(std::int64_t number, Mesh* truth) const {
  constexpr float kKinectRangeM = 4.2f;  // In a room, nothing further away is measured.
  Mesh mesh = subject_at(number);
  if (truth != nullptr) *truth = outer_surface(mesh, RayScene(mesh));
  if (options_.room) {
    mesh.colors.resize(mesh.vertices.size(), kUnpaintedColor);
    append(mesh, room_);
  }
  const RayScene scene(mesh);
  FrameSet frame{.number = number, .views = std::vector<View>(rig_.cameras.size())};
  parallel_for(std::ssize(frame.views), [&](std::int64_t c) {
    Random random(options_.seed, std::uint32_t(1 + number * kMaxCameras + c));
    const auto camera_seed = std::uint32_t(std::int64_t{options_.seed} * kMaxCameras + c);
    const Camera& camera = true_rig_.cameras[c];
    View& view = frame.views[c];
    view = vrecon::record(mesh, scene, camera, options_.sensor, camera_seed, random);
    if (!options_.room) return;
    view.mask = {};
    std::ranges::replace_if(view.depth.pixels, [&](float z) { return z * camera.depth_unit_m > kKinectRangeM; }, 0);
  });
  return frame;
}

Performance play_meshes(const std::vector<Path>& files) {
  if (files.empty()) throw Error("there are no mesh files to play; expected PLY, OBJ, STL, OFF or glTF files");
  return [files](float time_s) { return read_mesh_without_texture(files[round_int(time_s * kFps) % files.size()]); };
}

void write_simulation(const SimulatedCapture& capture, const Path& out, const Progress& progress) {
  const std::int64_t frames = capture.size();
  begin_simulation(capture, out);
  std::mutex progress_mutex;
  std::int64_t done = 0;
  parallel_for(frames, [&](std::int64_t number) {
    Mesh truth;
    write_frame(out / "capture", capture.rig(), capture.record(number, &truth));
    write_truth(out, number, truth);
    const std::scoped_lock lock(progress_mutex);
    if (progress) progress(++done, frames);
  });
}

void write_simulation_as_recordings(const SimulatedCapture& capture, const Path& out, const Progress& progress) {
  constexpr std::int64_t kStartUs = 5000000;  // A device's clock is already running when a recording starts.
  constexpr std::int64_t kDelayUs = 160;      // Each camera's laser fires this long after the one before.
  const std::int64_t frames = capture.size();
  begin_simulation(capture, out);
  std::deque<KinectWriter> writers;
  for (const Camera& camera : capture.rig().cameras) {
    const std::int64_t delay_us = kDelayUs * std::ssize(writers);
    writers.emplace_back(out / "capture" / (camera.name + ".mkv"), camera, kStartUs + delay_us, delay_us);
  }
  for (std::int64_t number = 0; number < frames; ++number) {
    Mesh truth;
    const FrameSet frame = capture.record(number, &truth);
    for (int c = 0; c < std::ssize(writers); ++c)
      writers[c].write(frame.views[c], kStartUs + kDelayUs * c + std::llround(1e6 * double(number) / kFps));
    write_truth(out, number, truth);
    if (progress) progress(number + 1, frames);
  }
  for (KinectWriter& writer : writers) writer.finish();
}

}  // namespace vrecon
