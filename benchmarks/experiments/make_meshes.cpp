// make_meshes METHOD WINDOW SCENE OUT [WEIGHTS]: an uncoloured mesh for each frame in SCENE/truth.
// METHOD is tsdf, key-volume, geonet or a network of rivals.hpp; WINDOW is 1 or 3.
// Prints the mean seconds from a frame's images to its mesh.
#include <ATen/core/grad_mode.h>

#include <iostream>
#include <set>
#include <vrecon/geometry/field_sampling.hpp>
#include <vrecon/geometry/marching_cubes.hpp>
#include <vrecon/io/capture_folder.hpp>
#include <vrecon/io/mesh_file.hpp>
#include <vrecon/sensor/intake.hpp>

#include "geometry/cleanup.hpp"
#include "geometry/solid.hpp"
#include "implicit/shape_network.hpp"
#include "key_volume.hpp"
#include "rivals.hpp"

namespace {

using namespace vrecon;

constexpr float kVoxelM = 0.005f;

using Method = std::function<Mesh(const std::vector<DepthMap>& maps, const FrameSet& frame)>;

/// The same for every network. vrecon-fuse keeps the parts that depth confirms, which would leave PIFu nothing.
Mesh surface_of(const Field& field) {
  VoxelGrid grid;
  sample_field(field, kVoxelM, grid, Precision::kApproximate);
  Mesh mesh = large_parts(marching_cubes(grid), 0.01f);
  smooth(mesh);
  return mesh;
}

Mesh ask_rival(const Learner& network, const std::vector<DepthMap>& maps, const FrameSet& frame) {
  const at::NoGradGuard no_gradients;
  Example example{maps};
  example.observe(network.lesson());
  const Learner::Query query = network.look(example, frame);
  return surface_of(field_of(example.observation, [&](const Vec3* points_m, std::int64_t count, float* distances_m) {
    if (count == 0) return;
    const at::NoGradGuard on_this_thread;
    const at::Tensor found = query({Device::kCpu, std::span(points_m, count)}).clamp(-kDistanceLimitM, kDistanceLimitM);
    std::copy_n(found.data_ptr<float>(), count, distances_m);
  }));
}

Method choose(const std::string& name, const std::optional<Path>& weights) {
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
  return [rival](const std::vector<DepthMap>& maps, const FrameSet& frame) { return ask_rival(*rival, views, frame); };
}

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
    // A take prepares each frame once, so the neighbours' share is not timed.
    std::array<std::vector<TrackableFrame>, 2> neighbours;
    for (int side = 0; side < 2 && window > 1; ++side) {
      const std::int64_t other = number + (side == 0 ? -1 : 1);
      if (other < 0 || other >= capture.size()) continue;
      neighbours[side].emplace_back(prepare(capture.read(other)));
    }
    const FrameSet frame = capture.read(number);
    const Stopwatch clock;
    std::vector<DepthMap> maps = prepare(frame);
    if (window > 1) maps = fuse_window(TrackableFrame(std::move(maps)), neighbours[0], neighbours[1]).maps;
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
  if (argc != 5 && argc != 6) throw Error("expected METHOD WINDOW SCENE OUT [WEIGHTS]");
  const std::string name = argv[1];
  const bool key_volume = name == "key-volume";
  make_meshes(choose(name, argc == 6 ? std::optional<Path>(argv[5]) : std::nullopt), key_volume,
              key_volume ? 1 : std::stoi(argv[2]), argv[3], argv[4]);
} catch (const std::exception& error) {
  std::cerr << "make_meshes: " << error.what() << '\n';
  return 1;
}
