// Includes only public headers, so that users can do all that it does. .ci/check_includes.py sees to that.
#include <vrecon/core/progress.hpp>
#include <vrecon/frame_maker.hpp>
#include <vrecon/fusion/tsdf.hpp>
#include <vrecon/geometry/field_sampling.hpp>

namespace vrecon {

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

FrameMaker::FrameMaker(ReconstructorOptions options, const FrameNeeds& needs)
    : options_(std::move(options)), needs_(needs) {
  validate(options_);
  if (!needs.mesh) options_.faces = options_.texture_px = std::nullopt;
  if (options_.surface == SurfaceMethod::kNetwork && !options_.field)
    geonet_.emplace(load_weights(kGeoNetFile, options_.weights_folder), options_.device);
  if (options_.color == ColorMethod::kNetwork)
    colornet_.emplace(load_weights(kColorNetFile, options_.weights_folder), options_.device);
}

MeshFrame FrameMaker::make(const PreparedFrame& frame, const std::optional<FrameWindow>& window) const {
  MeshFrame result{{.number = frame.number,
                    .warnings = frame.diagnostics.warnings,
                    .disagreement_m = frame.diagnostics.disagreement_m}};
  try {
    make_mesh(frame, window, result);
  } catch (const FrameError& error) {
    result.error = error.what();
    result.mesh = {};
  }
  if (!needs_.painter || result.error) result.painter.reset();
  return result;
}

void FrameMaker::make_mesh(const PreparedFrame& frame, const std::optional<FrameWindow>& window,
                           MeshFrame& result) const {
  StageTimer timer(result);
  const std::vector<DepthMap>& measured = window ? window->current.maps() : frame.maps;
  if (measured.empty())
    return result.warnings.push_back({WarningCode::kNoSubject, "no mesh: no camera has depth on a subject"});
  std::vector<DepthMap> maps;
  if (window && !(window->before.empty() && window->after.empty())) {
    FusedViews fused = fuse_window(window->current, window->before, window->after, options_.fusion);
    result.tracked_share = fused.tracked_share;
    maps = std::move(fused.maps);
    timer.finish("sliding_fusion");
  } else {
    maps = measured;
  }
  maps = align_views(std::move(maps), options_.alignment);
  timer.finish("align_views");

  DeviceMesh mesh = find_surface(maps, timer);
  if (mesh.faces.empty())
    return result.warnings.push_back({WarningCode::kNoSurface, "no mesh: the depth inside the masks forms no surface"});
  if (mesh.device() != maps[0].device()) mesh = DeviceMesh(mesh.download(), maps[0].device());

  // A plain TSDF's surface is open, and is left as it is.
  const bool is_closed = options_.surface == SurfaceMethod::kNetwork;
  mesh.confidence = compute_confidence(mesh, maps, options_.confidence);
  if (is_closed) mesh = remove_specks(std::move(mesh), options_.cleanup);
  if (mesh.faces.empty())
    return result.warnings.push_back({WarningCode::kNoSurface, "no mesh: all of the surface was removed as specks"});
  const DeviceAdjacency adjacency(mesh);
  if (is_closed) mesh = smooth(std::move(mesh), adjacency, options_.cleanup);
  timer.finish("clean_up");

  const PhotoColors colors =
      gather_colors(mesh, adjacency, options_.voxel_m, frame.rig, maps, *frame.photos, options_.coloring);
  if (!colors.samples.empty()) mesh.colors = colornet_ ? colornet_->infer(colors) : round_colors(colors.blend);
  transform(mesh, frame.world_from_upright);
  result.mesh = mesh.download();
  timer.finish("color");

  if (needs_.painter || (options_.texture_px && !colors.samples.empty())) {
    result.painter = std::make_shared<const Painter>(result.mesh, colors,
                                                     transform(frame.rig, frame.world_from_upright), frame.photos);
  }
  if (options_.faces || options_.texture_px) simplify_and_bake(result, timer);
}

DeviceMesh FrameMaker::find_surface(std::span<const DepthMap> maps, StageTimer& timer) const {
  VoxelGrid grid;
  if (options_.surface == SurfaceMethod::kNetwork) {
    Observation observation(maps);
    if (!geonet_ && observation.device() != Device::kCpu) observation = observation.to(Device::kCpu);
    timer.finish("encode_psdf");
    const Field field = geonet_ ? geonet_->infer(std::move(observation)) : options_.field(std::move(observation));
    timer.finish("geonet_cells");
    grid = sample_field(field, options_.voxel_m, Precision::kApproximate);
    grid = add_balls(std::move(grid), find_lost_thin_parts(maps, field, options_.thin_parts));
    timer.finish("geonet_points");
  } else {
    grid = fuse_tsdf(maps, options_.voxel_m);
    timer.finish("fuse_tsdf");
  }
  DeviceMesh mesh = extract_surface(grid);
  timer.finish("marching_cubes");
  return mesh;
}

void FrameMaker::simplify_and_bake(MeshFrame& result, StageTimer& timer) const {
  Simplified simplified = options_.faces
                              ? simplify(result.mesh, *options_.faces, head_weights(result.mesh, options_.heads))
                              : simplify(result.mesh, std::numeric_limits<int>::max());
  timer.finish("simplify");
  if (options_.texture_px && !result.mesh.colors.empty()) {
    result.texture = bake_texture(simplified, *result.painter, *options_.texture_px,
                                  head_weights(simplified.mesh, options_.heads), options_.baking);
    timer.finish("bake_texture");
  } else if (options_.texture_px) {
    result.warnings.push_back({WarningCode::kNoTexture, "no texture: no camera has a colour image"});
  }
  result.mesh = std::move(simplified.mesh);
}

}  // namespace vrecon
