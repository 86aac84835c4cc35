#include <vrecon/core/error.hpp>
#include <vrecon/core/progress.hpp>
#include <vrecon/fusion/tsdf.hpp>
#include <vrecon/implicit/geonet.hpp>
#include <vrecon/reconstructor.hpp>
#include <vrecon/sensor/intake.hpp>
#include <vrecon/surface/cleanup.hpp>
#include <vrecon/surface/coloring.hpp>
#include <vrecon/surface/marching_cubes.hpp>
#include <vrecon/surface/sampling.hpp>

namespace vrecon {
namespace {

constexpr int kSmoothingPasses = 3;

const ReconstructorOptions& validated(const ReconstructorOptions& options) {
  if (options.window != 1) throw Error("the window is {} frames; expected 1", options.window);
  if (!(options.voxel_m > 0.000999f && options.voxel_m < 0.020001f)) {
    throw Error("the voxel size is {:g} mm; expected 1 to 20", 1000 * options.voxel_m);
  }
  if (options.device == Device::kCuda)
    throw Error("the device is cuda, but vrecon computes on the CPU only; expected cpu or auto");
  return options;
}

}  // namespace

class Reconstructor::Pipeline {
 public:
  Pipeline(const Rig& rig, const ReconstructorOptions& options) : options_(validated(options)), intake_(rig) {
    if (options.surface == SurfaceMethod::kNetwork) {
      geonet_.emplace(options.weights_folder.value_or(default_weights_folder()));
    }
  }

  std::vector<FrameResult> push(const FrameSet& frame) {
    FrameResult result{frame.number};
    try {
      reconstruct(frame, result);
    } catch (const FrameError& error) {
      throw error.in_frame(frame.number);
    }
    ready_.push_back(std::move(result));
    return flush();
  }

  std::vector<FrameResult> flush() { return std::exchange(ready_, {}); }

 private:
  void reconstruct(const FrameSet& frame, FrameResult& result) {
    Stopwatch clock;
    const auto finish = [&](const char* stage) { result.times.push_back({stage, clock.lap()}); };
    intake_.prepare(frame, prepared_);
    result.warnings = prepared_.warnings;
    result.disagreement_m = prepared_.disagreement_m;
    const std::span<const DepthMap> maps = prepared_.maps;
    finish("prepare_depth");
    if (maps.empty()) {
      result.warnings.emplace_back("no mesh: no camera has depth on a subject");
      return;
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
    if (geonet_) smooth(mesh, adjacency, kSmoothingPasses);
    finish("clean_up");
    color_vertices(mesh, adjacency, intake_.upright_rig(), frame, options_.voxel_m);
    for (Vec3& vertex : mesh.vertices) vertex = intake_.world_from_upright() * vertex;
    finish("color");
  }

  ReconstructorOptions options_;
  Intake intake_;
  std::optional<GeoNet> geonet_;
  PreparedFrame prepared_;
  Observation observation_;
  VoxelGrid grid_;
  std::vector<FrameResult> ready_;
};

Reconstructor::Reconstructor(const Rig& rig, const ReconstructorOptions& options)
    : pipeline_(std::make_unique<Pipeline>(rig, options)) {}
Reconstructor::~Reconstructor() = default;
Reconstructor::Reconstructor(Reconstructor&&) noexcept = default;
Reconstructor& Reconstructor::operator=(Reconstructor&&) noexcept = default;

std::vector<FrameResult> Reconstructor::push(const FrameSet& frame) { return pipeline_->push(frame); }
std::vector<FrameResult> Reconstructor::flush() { return pipeline_->flush(); }

}  // namespace vrecon
