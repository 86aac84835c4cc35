#include "pipeline/reconstructor/frame_maker.hpp"

#include <vrecon/core/progress.hpp>
#include <vrecon/fusion/tsdf.hpp>
#include <vrecon/geometry/field_sampling.hpp>
#include <vrecon/geometry/marching_cubes.hpp>

#include "color/baking.hpp"
#include "depth/confidence.hpp"
#include "geometry/cleanup.hpp"

namespace vrecon {

class FrameMaker::Clock {
 public:
  Clock(Device device, FrameResult& result) : device_(device), times_(&result.times) {}

  void finish(const char* stage) {
    synchronize(device_);
    times_->push_back({stage, stopwatch_.lap()});
  }

 private:
  Device device_;
  std::vector<StageTime>* times_;
  Stopwatch stopwatch_;
};

FrameMaker::FrameMaker(const ReconstructorOptions& options, const Intake& intake)
    : options_(options), intake_(&intake) {
  if (options.surface == SurfaceMethod::kNetwork)
    geonet_.emplace(load_weights(kGeoNetFile, options.weights_folder), options.device);
  if (options.color == ColorMethod::kNetwork)
    colornet_.emplace(load_weights(kColorNetFile, options.weights_folder), options.device);
}

FrameResult FrameMaker::make(const Window::Turn& turn) const {
  FrameResult result = turn.current->result;
  try {
    make_mesh(turn, result);
  } catch (const FrameError& error) {
    result.error = error.what();
    result.mesh = {};
  }
  return result;
}

DeviceMesh FrameMaker::find_surface(std::span<const DepthMap> maps, Clock& clock) const {
  VoxelGrid grid;
  if (geonet_) {
    Observation observation(maps);
    clock.finish("encode_psdf");
    const Field field = geonet_->infer(std::move(observation));
    clock.finish("geonet_cells");
    sample_field(field, options_.voxel_m, grid, Precision::kApproximate);
    clock.finish("geonet_points");
  } else {
    fuse_tsdf(maps, options_.voxel_m, grid);
    clock.finish("fuse_tsdf");
  }
  DeviceMesh mesh = extract_surface(grid);
  clock.finish("marching_cubes");
  return mesh;
}

void FrameMaker::make_mesh(const Window::Turn& turn, FrameResult& result) const {
  Clock clock(options_.device, result);
  std::span<const DepthMap> maps = turn.current->maps();
  if (maps.empty()) {
    result.warnings.emplace_back("no mesh: no camera has depth on a subject");
    return;
  }
  FusedViews fused;
  if (!turn.before.empty() || !turn.after.empty()) {
    std::vector<TrackableFrame> before, after;
    for (const auto& frame : turn.before) before.push_back(std::get<TrackableFrame>(frame->views));
    for (const auto& frame : turn.after) after.push_back(std::get<TrackableFrame>(frame->views));
    fused = fuse_window(std::get<TrackableFrame>(turn.current->views), before, after);
    result.tracked_share = fused.tracked_share;
    maps = fused.maps;
    clock.finish("sliding_fusion");
  }
  DeviceMesh mesh = find_surface(maps, clock);
  if (mesh.faces.empty()) {
    result.warnings.emplace_back("no mesh: the depth inside the masks forms no surface");
    return;
  }
  rate_vertices(mesh, maps);
  if (geonet_) remove_specks(mesh);
  if (mesh.faces.empty()) {
    result.warnings.emplace_back("no mesh: all of the surface was removed as specks");
    return;
  }
  const DeviceAdjacency fans(mesh);
  if (geonet_) smooth(mesh, fans);
  clock.finish("clean_up");

  const PhotoColors colors =
      gather_colors(mesh, fans, options_.voxel_m, intake_->upright_rig(), maps, turn.current->photos);
  if (!colors.samples.empty()) mesh.colors = colornet_ ? colornet_->infer(colors) : round_colors(colors.blend);
  transform(mesh, intake_->world_from_upright());
  result.mesh = mesh.download();
  clock.finish("color");
  if (options_.faces || options_.texture_px) export_mesh(*turn.current, colors.samples, colors.gains, result, clock);
}

/// This is done on the CPU.
void FrameMaker::export_mesh(const HeldFrame& frame, const ColorSamples& glimpses, std::span<const Vec3> gains,
                             FrameResult& result, Clock& clock) const {
  Simplified fewer = simplify(result.mesh, options_.faces.value_or(std::numeric_limits<int>::max()));
  clock.finish("simplify");
  if (options_.texture_px && !glimpses.empty()) {
    std::vector<BakingPhoto> photos;
    for (const DepthMap& map : frame.maps()) {
      if (frame.photos[map.camera].empty()) continue;
      Camera camera = intake_->upright_rig().cameras[map.camera];
      camera.world_from_depth = intake_->world_from_upright() * camera.world_from_depth;
      photos.push_back({camera.color_viewpoint(), &frame.photos[map.camera], glimpses[photos.size()].download(),
                        gains[photos.size()]});
    }
    result.texture = bake_texture(fewer, result.mesh, photos, *options_.texture_px);
    clock.finish("bake_texture");
  } else if (options_.texture_px) {
    result.warnings.emplace_back("no texture: no camera has a colour image");
  }
  result.mesh = std::move(fewer.mesh);
}

}  // namespace vrecon
