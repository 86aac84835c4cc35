// Usage: make_meshes METHOD WINDOW SCENE OUT [WEIGHTS]
//
// Writes an uncoloured mesh for each frame that has one in SCENE/truth, and prints the mean seconds from a frame's
// images to its mesh. METHOD is tsdf, key-volume, geonet or a network of rivals.hpp. WINDOW is 3 for sliding fusion, or
// else 1.
#include <ATen/core/grad_mode.h>

#include <iostream>
#include <set>
#include <vrecon/core/allocator.hpp>
#include <vrecon/geometry/cleanup.hpp>
#include <vrecon/geometry/field_sampling.hpp>
#include <vrecon/geometry/marching_cubes.hpp>
#include <vrecon/io/capture_folder.hpp>
#include <vrecon/io/mesh_file.hpp>
#include <vrecon/sensor/intake.hpp>

#include "geometry/solid.hpp"
#include "implicit/shape_network.hpp"
#include "key_volume.hpp"
#include "rivals.hpp"

namespace {

using namespace vrecon;

constexpr float kVoxelM = 0.005f;

/// Makes one frame's mesh from its depth maps.
using Method = std::function<Mesh(const std::vector<DepthMap>& maps, const FrameSet& frame)>;

/// Meshes a field in the same way for every network, dropping only small parts. The usual clean-up keeps the parts that
/// depth confirms, which would leave PIFu nothing.
Mesh surface_of(const Field& field) {
  constexpr float kMinPartShare = 0.01f;
  VoxelGrid grid;
  sample_field(field, kVoxelM, grid, Precision::kApproximate);
  Mesh mesh = large_parts(marching_cubes(grid), kMinPartShare);
  mesh = smooth(mesh);
  return mesh;
}

Mesh infer_with_rival(const Learner& network, const std::vector<DepthMap>& maps, const FrameSet& frame) {
  const at::NoGradGuard no_gradients;
  Example example{maps};
  example.observe(network.supervision());
  const Learner::Query query = network.encode_scene(example, frame);
  return surface_of(field_of(example.observation, [&](const Vec3* points_m, std::int64_t count, float* distances_m) {
    if (count == 0) return;
    const at::NoGradGuard on_this_thread;
    const at::Tensor found = query({Device::kCpu, std::span(points_m, count)}).clamp(-kDistanceLimitM, kDistanceLimitM);
    std::copy_n(found.data_ptr<float>(), count, distances_m);
  }));
}

Method choose_method(const std::string& name, const std::optional<Path>& weights) {
  if (name == "tsdf") {
    return [](const std::vector<DepthMap>& maps, const FrameSet&) {
      VoxelGrid grid;
      fuse_tsdf(maps, kVoxelM, grid);
      return marching_cubes(grid);
    };
  }
  if (name == "key-volume") {
    return [volume = std::make_shared<experiments::KeyVolume>(kVoxelM)](
               const std::vector<DepthMap>& maps, const FrameSet&) { return volume->add(TrackableFrame(maps)); };
  }
  if (name == "geonet") {
    return [network = GeoNet(load_weights(kGeoNetFile, weights))](const std::vector<DepthMap>& maps, const FrameSet&) {
      return surface_of(network.infer(Observation(maps)));
    };
  }
  const std::shared_ptr<Learner> rival = experiments::make_rival(name);
  if (!weights) throw Error("{} needs a folder of weights", name);
  rival->load(load_weights(kGeoNetFile, weights));
  return [rival](const std::vector<DepthMap>& maps, const FrameSet& frame) {
    return infer_with_rival(*rival, maps, frame);
  };
}

/// A method that carries state from frame to frame needs `every_frame`, and not only those that are scored.
void make_meshes(const Method& method, bool every_frame, int window, const Path& scene, const Path& out) {
  const CaptureFolder capture(scene / "capture");
  Intake intake(capture.rig());
  const auto prepare = [&](const FrameSet& frame) {
    std::vector<DepthMap> maps;
    intake.prepare(frame, maps);
    return maps;
  };
  std::set<std::int64_t> scored;
  for (const Path& file : list_files(scene / "truth", {".ply"})) scored.insert(frame_number(file).value_or(0));
  if (scored.empty()) throw Error("{} has no meshes", (scene / "truth").string());

  double seconds = 0, made = 0;
  for (std::int64_t number = 0; number <= *scored.rbegin(); ++number) {
    if (!every_frame && !scored.contains(number)) continue;
    // A whole run prepares each frame once, so the neighbours' share is not timed.
    std::vector<TrackableFrame> before, after;
    if (window > 1 && number > 0) before.emplace_back(prepare(capture.read(number - 1)));
    if (window > 1 && number + 1 < std::ssize(capture.numbers())) after.emplace_back(prepare(capture.read(number + 1)));
    const FrameSet frame = capture.read(number);
    const Stopwatch clock;
    std::vector<DepthMap> maps = prepare(frame);
    if (window > 1) maps = fuse_window(TrackableFrame(std::move(maps)), before, after).maps;
    Mesh mesh = method(maps, frame);
    seconds += clock.seconds();
    ++made;
    for (Vec3& vertex : mesh.vertices) vertex = intake.world_from_upright() * vertex;
    if (scored.contains(number)) write_ply(out / (frame_name(number) + ".ply"), mesh);
  }
  fmt::print("{}\n", seconds / made);
}

}  // namespace

int main(int argc, char** argv) try {
  keep_freed_memory();
  if (argc != 5 && argc != 6) throw Error("expected METHOD WINDOW SCENE OUT [WEIGHTS]");
  const std::string name = argv[1];
  const bool key_volume = name == "key-volume";
  const std::optional<Path> weights = argc == 6 ? std::optional<Path>(argv[5]) : std::nullopt;
  const int window = key_volume ? 1 : std::stoi(argv[2]);
  make_meshes(choose_method(name, weights), /*every_frame=*/key_volume, window, argv[3], argv[4]);
} catch (const std::exception& error) {
  std::cerr << "make_meshes: " << error.what() << '\n';
  return 1;
}
