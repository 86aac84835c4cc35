#include <mutex>
#include <nlohmann/json.hpp>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/io/capture_folder.hpp>
#include <vrecon/io/mesh_file.hpp>
#include <vrecon/io/rig_file.hpp>
#include <vrecon/synth/outer_surface.hpp>
#include <vrecon/synth/take.hpp>

namespace vrecon {
namespace {

namespace fs = std::filesystem;

constexpr float kFps = 30;
constexpr const char* kMarkFile = "simulated.json";

/// Removes the files of the take that the mark describes.
void clear_earlier_take(const Path& out) {
  if (!fs::exists(out / kMarkFile)) {
    for (const char* name : {"capture", "truth"}) {
      if (!fs::exists(out / name)) continue;
      throw Error("{} is not from vrecon-simulate and would be overwritten; choose another folder",
                  (out / name).string());
    }
    return;
  }
  const auto mark = nlohmann::json::parse(read_file(out / kMarkFile, 1000), nullptr, false);
  if (!mark.contains("simulated_frames") || !mark["simulated_frames"].is_number_unsigned()) {
    throw Error("{} is not from vrecon-simulate and would be overwritten; choose another folder",
                (out / kMarkFile).string());
  }
  std::vector<Path> folders = {out / "truth"};
  for (int c = 0; c < kMaxCameras; ++c) {
    for (const char* kind : {"depth", "mask", "color"})
      folders.push_back(out / "capture" / fmt::format("cam{}", c) / kind);
  }
  for (const Path& folder : folders) {
    if (!fs::exists(folder)) continue;
    for (const Path& file : list_files(folder, {".ply", ".png", ".jpg"})) {
      const std::optional<std::int64_t> number = frame_number(file);
      if (number && *number < mark["simulated_frames"].get<std::int64_t>()) fs::remove(file);
    }
  }
}

}  // namespace

SimulatedTake::SimulatedTake(Performance performance, const TakeOptions& options)
    : performance_(std::move(performance)), options_(options) {
  if (options.frames < 1) throw Error("{} frames were asked for; expected at least 1", options.frames);
  const Box box = bounds(performance_(0));
  check_scene_size(box);
  RingOptions ring{.cameras = options.cameras};
  ring.radius_m = std::max(ring.radius_m, 1.15f * box.sizes().maxCoeff());
  Random random(options.seed);
  rig_ = make_ring(box.center(), ring, random);
  rig_.fps = kFps;
}

std::optional<FrameSet> SimulatedTake::next() {
  if (next_ == options_.frames) return std::nullopt;
  return record(next_++);
}

FrameSet SimulatedTake::record(std::int64_t number, Mesh* truth) const {
  const Mesh mesh = performance_(float(number) / kFps);
  const RayScene scene(mesh);
  FrameSet frame{number, std::vector<View>(rig_.cameras.size())};
  parallel_for(std::ssize(frame.views), [&](std::int64_t c) {
    Random random(options_.seed, std::uint32_t(1 + number * kMaxCameras + c));
    const auto camera_seed = std::uint32_t(std::int64_t{options_.seed} * kMaxCameras + c);
    frame.views[c] = vrecon::record(mesh, scene, rig_.cameras[c], options_.sensor, camera_seed, random);
  });
  if (truth != nullptr) *truth = outer_surface(mesh, scene);
  return frame;
}

Performance play_meshes(const std::vector<Path>& files) {
  if (files.empty()) throw Error("there are no mesh files to play; expected PLY, OBJ, STL, OFF or glTF files");
  return [files](float time_s) { return read_mesh(files[round_int(time_s * kFps) % files.size()]); };
}

void write_take(const SimulatedTake& take, const Path& out, const Progress& progress) {
  const std::int64_t frames = take.size().value_or(0);
  clear_earlier_take(out);
  write_file(out / kMarkFile, nlohmann::json{{"simulated_frames", frames}}.dump() + "\n");
  write_rig(out / "capture" / "rig.json", take.rig());
  std::mutex progress_mutex;
  std::int64_t done = 0;
  parallel_for(frames, [&](std::int64_t number) {
    Mesh truth;
    write_frame(out / "capture", take.rig(), take.record(number, &truth));
    write_ply(out / "truth" / (frame_name(number) + ".ply"), truth);
    const std::scoped_lock lock(progress_mutex);
    if (progress) progress(++done, frames);
  });
}

}  // namespace vrecon
