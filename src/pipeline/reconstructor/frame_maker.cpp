#include "pipeline/reconstructor/frame_maker.hpp"

#include <vrecon/core/progress.hpp>
#include <vrecon/fusion/tsdf.hpp>
#include <vrecon/fusion/view_alignment.hpp>
#include <vrecon/geometry/field_sampling.hpp>
#include <vrecon/geometry/marching_cubes.hpp>

#include "depth/confidence_kernel.hpp"
#include "depth/host_maps.hpp"
#include <vrecon/geometry/cleanup.hpp>
#include <vrecon/implicit/thin_parts.hpp>

namespace vrecon {
namespace {

/// Fuses the turn's frame with its neighbours.
FusedViews fuse_turn(const Window::Turn& turn) {
  std::vector<TrackableFrame> before, after;
  for (const auto& frame : turn.before) before.push_back(std::get<TrackableFrame>(frame->views));
  for (const auto& frame : turn.after) after.push_back(std::get<TrackableFrame>(frame->views));
  return fuse_window(std::get<TrackableFrame>(turn.current->views), before, after);
}

/// Returns a painter of the frame's mesh, in the world's frame. A mesh without colours is painted grey.
std::shared_ptr<const Painter> make_painter(const std::shared_ptr<const HeldFrame>& frame, const PhotoColors& colors,
                                            Mesh mesh) {
  std::vector<BakingPhoto> photos;
  for (const DepthMap& map : frame->maps()) {
    if (frame->photos[map.camera].empty()) continue;
    Camera camera = frame->upright_rig.cameras[map.camera];
    camera.world_from_depth = frame->world_from_upright * camera.world_from_depth;
    const std::size_t sampled = photos.size();  // sample_photos skips the same cameras.
    photos.push_back({.viewpoint = camera.color_viewpoint(),
                      .image = {frame, &frame->photos[map.camera]},
                      .samples = colors.samples[sampled].download(),
                      .gain = colors.gains.read(std::int64_t(sampled))});
  }
  mesh.colors.resize(mesh.vertices.size(), {128, 128, 128});
  return std::make_shared<const Painter>(std::move(mesh), std::move(photos));
}

}  // namespace

/// This records in a FrameResult how long each stage took.
class FrameMaker::StageTimer {
 public:
  explicit StageTimer(FrameResult& result) : times_(&result.times) {}

  /// Charges to `stage` the time since the stage before it finished. It does not wait for a GPU, whose work is then
  /// charged to the stage that does.
  void finish(const char* stage) { times_->push_back({stage, stopwatch_.lap()}); }

 private:
  std::vector<StageTime>* times_;
  Stopwatch stopwatch_;
};

FrameMaker::FrameMaker(const ReconstructorOptions& options) : options_(options) {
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

DeviceMesh FrameMaker::find_surface(std::span<const DepthMap> maps, StageTimer& timer) const {
  VoxelGrid grid;
  if (geonet_) {
    HostMaps host_maps(maps);
    Observation observation(maps);
    timer.finish("encode_psdf");
    const Field field = geonet_->infer(std::move(observation));
    timer.finish("geonet_cells");
    sample_field(field, options_.voxel_m, grid, Precision::kApproximate);
    add_balls(find_lost_thin_parts(host_maps.get(), field), grid);
    timer.finish("geonet_points");
  } else {
    fuse_tsdf(maps, options_.voxel_m, grid);
    timer.finish("fuse_tsdf");
  }
  DeviceMesh mesh = extract_surface(grid);
  timer.finish("marching_cubes");
  return mesh;
}

void FrameMaker::make_mesh(const Window::Turn& turn, FrameResult& result) const {
  const OwnStream stream(options_.device);
  StageTimer timer(result);
  if (turn.current->maps().empty()) {
    result.warnings.emplace_back("no mesh: no camera has depth on a subject");
    return;
  }
  std::vector<DepthMap> maps;
  if (turn.before.empty() && turn.after.empty()) {
    maps = turn.current->maps();
  } else {
    FusedViews fused = fuse_turn(turn);
    result.tracked_share = fused.tracked_share;
    maps = std::move(fused.maps);
    timer.finish("sliding_fusion");
  }
  maps = align_views(std::move(maps));
  timer.finish("align_views");

  DeviceMesh mesh = find_surface(maps, timer);
  if (mesh.faces.empty()) {
    result.warnings.emplace_back("no mesh: the depth inside the masks forms no surface");
    return;
  }

  // A plain TSDF is meshed as it is, so only GeoNet's surface is cleaned and smoothed.
  compute_confidence(mesh, maps);
  if (geonet_) remove_specks(mesh);
  if (mesh.faces.empty()) {
    result.warnings.emplace_back("no mesh: all of the surface was removed as specks");
    return;
  }
  const DeviceAdjacency adjacency(mesh);
  if (geonet_) smooth(mesh, adjacency);
  timer.finish("clean_up");

  const PhotoColors colors =
      gather_colors(mesh, adjacency, options_.voxel_m, turn.current->upright_rig, maps, turn.current->photos);
  if (!colors.samples.empty()) mesh.colors = colornet_ ? colornet_->infer(colors) : round_colors(colors.blend);
  transform(mesh, turn.current->world_from_upright);
  result.mesh = mesh.download();
  timer.finish("color");
  if (options_.keep_painter || (options_.texture_px && !colors.samples.empty()))
    result.painter = make_painter(turn.current, colors, result.mesh);
  if (options_.faces || options_.texture_px) simplify_and_bake(result, timer);
  if (!options_.keep_painter) result.painter.reset();
}

void FrameMaker::simplify_and_bake(FrameResult& result, StageTimer& timer) const {
  Simplified simplified = simplify(result.mesh, options_.faces.value_or(std::numeric_limits<int>::max()));
  timer.finish("simplify");
  if (options_.texture_px && !result.mesh.colors.empty()) {
    result.texture = bake_texture(simplified, *result.painter, *options_.texture_px);
    timer.finish("bake_texture");
  } else if (options_.texture_px) {
    result.warnings.emplace_back("no texture: no camera has a colour image");
  }
  result.mesh = std::move(simplified.mesh);
}

}  // namespace vrecon
