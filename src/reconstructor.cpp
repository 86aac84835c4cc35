#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/core/progress.hpp>
#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/fusion/sliding_window.hpp>
#include <vrecon/implicit/colornet.hpp>
#include <vrecon/implicit/geonet.hpp>
#include <vrecon/reconstructor.hpp>
#include <vrecon/sensor/intake.hpp>
#include <vrecon/surface/baking.hpp>
#include <vrecon/surface/cleanup.hpp>
#include <vrecon/surface/coloring.hpp>
#include <vrecon/surface/marching_cubes.hpp>
#include <vrecon/surface/sampling.hpp>

namespace vrecon {
namespace {

/// A frame in the window.
struct HeldFrame : TrackableFrame {
  FrameResult result;  ///< What is known before its turn.
  std::vector<Image<Rgb>> photos;
  bool context = false;
};
using Window = SlidingWindow<HeldFrame>;

}  // namespace

WindowReach window_reach(const ReconstructorOptions& options) {
  const int ahead = options.look_ahead ? options.window / 2 : 0;
  return {options.window - 1 - ahead, ahead};
}

void validate(const ReconstructorOptions& options) {
  if (options.window < 1 || options.window > kMaxWindow || options.window % 2 == 0) {
    throw Error("the window is {} frames; expected an odd number from 1 to {}", options.window, kMaxWindow);
  }
  if (!(options.voxel_m > 0.000999f && options.voxel_m < 0.020001f)) {
    throw Error("the voxel size is {:g} mm; expected 1 to 20", 1000 * options.voxel_m);
  }
  if (options.faces && *options.faces < kLeastFaces)
    throw Error("the number of faces is {}; expected at least {}", *options.faces, kLeastFaces);
  if (options.texture_px && (*options.texture_px < kLeastTexturePx || *options.texture_px > kMostTexturePx)) {
    throw Error("the texture is {} pixels a side; expected {} to {}", *options.texture_px, kLeastTexturePx,
                kMostTexturePx);
  }
  if (options.device == Device::kCuda)
    throw Error("the device is cuda, but vrecon computes on the CPU only; expected cpu or auto");
}

class Reconstructor::Pipeline {
 public:
  Pipeline(const Rig& rig, const ReconstructorOptions& options)
      : options_(options),
        intake_(rig, options.stage),
        window_(window_reach(options).back, window_reach(options).ahead) {
    if (options.surface == SurfaceMethod::kNetwork) geonet_.emplace(load_weights(kGeoNetFile, options.weights_folder));
    if (options.color == ColorMethod::kNetwork) colornet_.emplace(load_weights(kColorNetFile, options.weights_folder));
  }

  Survey survey(FrameSource& source) {
    constexpr int kFrames = 4;
    return intake_.survey(sample_depth(source, kFrames), options_.refine_poses);
  }

  std::vector<FrameResult> push(FrameSet& frame) {
    const Stopwatch clock;
    HeldFrame& held = window_.blank();
    Findings findings;
    try {
      findings = intake_.prepare(frame, held.maps);
    } catch (const Error&) {
      if (frame.context) return {};
      throw;
    }
    held.context = frame.context;
    if (options_.window > 1) held.build_surfaces();
    held.photos.resize(frame.views.size());
    for (std::size_t c = 0; c < frame.views.size(); ++c) held.photos[c] = std::move(frame.views[c].color);
    held.result = {.number = frame.number,
                   .warnings = findings.warnings,
                   .times = {{"prepare_depth", clock.seconds()}},
                   .disagreement_m = findings.disagreement_m};
    std::vector<FrameResult> results;
    window_.push(frame.number, [&](const Window::Turn& turn) { take(turn, results); });
    return results;
  }

  std::vector<FrameResult> flush() {
    std::vector<FrameResult> results;
    window_.flush([&](const Window::Turn& turn) { take(turn, results); });
    return results;
  }

 private:
  void take(const Window::Turn& turn, std::vector<FrameResult>& results) {
    if (turn.current->context) return;
    FrameResult& result = results.emplace_back(turn.current->result);
    try {
      reconstruct(turn, result);
    } catch (const FrameError& error) {
      result.error = error.what();
      result.mesh = {};
    }
  }

  void reconstruct(const Window::Turn& turn, FrameResult& result) {
    Stopwatch clock;
    const auto finish = [&](const char* stage) { result.times.push_back({stage, clock.lap()}); };
    std::span<const DepthMap> maps = turn.current->maps;
    if (maps.empty()) {
      result.warnings.emplace_back("no mesh: no camera has depth on a subject");
      return;
    }

    if (!turn.before.empty() || !turn.after.empty()) {
      using Frames = std::vector<const TrackableFrame*>;
      result.tracked_share = fuse_window(*turn.current, Frames(turn.before.begin(), turn.before.end()),
                                         Frames(turn.after.begin(), turn.after.end()), fused_);
      maps = fused_;
      finish("sliding_fusion");
    }
    if (geonet_) {
      observation_.encode(maps);
      finish("encode_psdf");
      const Field field = geonet_->infer(observation_);
      finish("geonet_cells");
      sample_field(field, options_.voxel_m, grid_);
      finish("geonet_points");
    } else {
      fuse_tsdf(maps, options_.voxel_m, grid_);
      finish("fuse_tsdf");
    }
    Mesh& mesh = result.mesh = marching_cubes(grid_);
    finish("marching_cubes");
    const bool found = !mesh.faces.empty();
    rate_vertices(mesh, maps);
    if (geonet_) remove_specks(mesh);
    if (mesh.faces.empty()) {
      result.warnings.emplace_back(found ? "no mesh: all of the surface was removed as specks"
                                         : "no mesh: the depth inside the masks forms no surface");
      return;
    }
    const Adjacency adjacency(mesh);
    if (geonet_) smooth(mesh, adjacency);
    finish("clean_up");
    take_glimpses(mesh, options_.voxel_m, intake_.upright_rig(), maps, turn.current->photos, glimpses_);
    const std::vector<Vec3> gains = glimpses_.empty() ? std::vector<Vec3>() : balance_photos(glimpses_);
    if (!glimpses_.empty()) mesh.colors = color(adjacency);
    finish("color");
    if (options_.faces || options_.texture_px) {
      Simplified fewer = simplify(mesh, options_.faces.value_or(std::numeric_limits<int>::max()));
      finish("simplify");
      if (options_.texture_px && !glimpses_.empty()) {
        result.texture = bake_texture(fewer, mesh, baking_photos(*turn.current, gains), *options_.texture_px);
        finish("bake_texture");
      } else if (options_.texture_px) {
        result.warnings.emplace_back("no texture: no camera has a colour image");
      }
      mesh = std::move(fewer.mesh);
    }
    for (Vec3& vertex : mesh.vertices) vertex = intake_.world_from_upright() * vertex;
  }

  std::vector<BakingPhoto> baking_photos(const HeldFrame& frame, std::span<const Vec3> gains) const {
    std::vector<BakingPhoto> photos;
    for (const DepthMap& map : frame.maps) {
      if (frame.photos[map.camera].empty()) continue;
      photos.push_back({intake_.upright_rig().cameras[map.camera].color_viewpoint(), &frame.photos[map.camera],
                        glimpses_[photos.size()], gains[photos.size()]});
    }
    return photos;
  }

  std::vector<Rgb> color(const Adjacency& adjacency) {
    const std::vector<Vec3> blended = blend_photos(glimpses_, adjacency);
    if (colornet_) return colornet_->infer(glimpses_, blended);
    std::vector<Rgb> colors(blended.size());
    std::ranges::transform(blended, colors.begin(), to_rgb);
    return colors;
  }

  ReconstructorOptions options_;
  Intake intake_;
  Window window_;
  std::optional<GeoNet> geonet_;
  std::optional<ColorNet> colornet_;
  std::vector<DepthMap> fused_;
  Observation observation_;
  VoxelGrid grid_;
  Glimpses glimpses_;
};

Reconstructor::Reconstructor(const Rig& rig, const ReconstructorOptions& options) {
  validate(options);
  pipeline_ = std::make_unique<Pipeline>(rig, options);
}
Reconstructor::~Reconstructor() = default;
Reconstructor::Reconstructor(Reconstructor&&) noexcept = default;
Reconstructor& Reconstructor::operator=(Reconstructor&&) noexcept = default;

Survey Reconstructor::survey(FrameSource& source) { return pipeline_->survey(source); }
std::vector<FrameResult> Reconstructor::push(FrameSet frame) { return pipeline_->push(frame); }
std::vector<FrameResult> Reconstructor::flush() { return pipeline_->flush(); }

}  // namespace vrecon
