#include "specular/photo_refinement.hpp"

#include "specular/agreement.hpp"
#include "specular/calibration.hpp"
#include "specular/contours.hpp"
#include "specular/depth_search.hpp"
#include "specular/mask_margin.hpp"
#include "specular/mesh_repair.hpp"
#include "specular/remeshing.hpp"
#include "specular/subdivision.hpp"

namespace vrecon::specular {
namespace {

// These are the shares of the work that are reported as done after stages 1 and 2, and the share of stage 3.
constexpr float kDoneAfterCarving = 0.55f;
constexpr float kDoneAfterSettling = 0.6f;
constexpr float kFineShare = 0.4f;

// The agreement is checked early and leniently, so that a hopeless capture fails without a long wait.
constexpr int kEarlyCheckRound = 1;
constexpr float kEarlyCheckStrictness = 0.4f;

enum class StepKind : std::uint8_t { kCoarse, kFine };

/// What a run of Gauss-Newton steps can reuse for as long as the mesh keeps its faces.
struct StepCache {
  SurfaceFit fit;
  std::vector<ViewSet> visibility;  ///< The first step fills it in.

  explicit StepCache(Mesh& mesh) : fit(mesh) {}
};

/// Runs the three stages on a mesh and a scene that the caller owns.
class PhotoRefiner {
 public:
  PhotoRefiner(Scene& scene, const Environment& environment, Mesh& mesh, float edge_length,
               const IterationCallback& on_iteration, const PhotoRefinementOptions& options)
      : scene_(scene),
        environment_(environment),
        mesh_(mesh),
        edge_length_(edge_length),
        on_iteration_(on_iteration),
        options_(options) {}

  /// Runs stage 1, in which each round searches less deep, until the photometric error stalls.
  void carve_concavities() {
    const CarvingOptions& carving = options_.carving;
    float lowest_error = std::numeric_limits<float>::infinity();
    int stalled_rounds = 0;
    for (int round = 0; round < carving.max_rounds && stalled_rounds < carving.max_stalled_rounds; ++round) {
      move_to_best_depths(carving.first_depth_share * scene_.radius * std::pow(carving.depth_decay, float(round)));
      mesh_ = remesh(mesh_, edge_length_);
      if ((round + 1) % carving.rounds_per_untangling == 0) untangle(mesh_, edge_length_);

      StepCache cache(mesh_);
      const ReflectionComparison comparison = gauss_newton_step(cache, options_.coarse.blur, StepKind::kCoarse);
      if (round == kEarlyCheckRound) check_agreement(scene_, comparison.agreement, kEarlyCheckStrictness);
      const bool improved = comparison.error < carving.stall_ratio * lowest_error;
      stalled_rounds = improved ? 0 : stalled_rounds + 1;
      lowest_error = std::min(lowest_error, comparison.error);
      on_iteration_(mesh_, kDoneAfterCarving * float(round + 1) / float(carving.max_rounds));
    }
    mesh_ = remesh(mesh_, edge_length_);
    untangle(mesh_, edge_length_);
  }

  /// Runs stage 2, in which the panorama gets sharper with each step.
  void settle_coarse_mesh() {
    StepCache cache(mesh_);
    Blur blur = options_.coarse.blur;
    for (int step = 0; step < options_.coarse.steps; ++step) {
      gauss_newton_step(cache, blur, StepKind::kCoarse);
      blur.tilt_rad *= options_.tilt_blur_decay;
    }
    on_iteration_(mesh_, kDoneAfterSettling);
  }

  /// Runs stage 3, until the photometric error stalls.
  void recover_detail() {
    const FineStepOptions& fine = options_.fine;
    mesh_ = subdivide(mesh_);
    edge_length_ /= 2;
    StepCache cache(mesh_);
    float previous_error = std::numeric_limits<float>::infinity();
    for (int step = 0; step < fine.max_steps; ++step) {
      const float tilt_rad = fine.first_tilt_blur_rad * std::pow(options_.tilt_blur_decay, float(step));
      const Blur blur{.photo_px = 0, .tilt_rad = std::max(fine.min_tilt_blur_rad, tilt_rad)};
      const float error = gauss_newton_step(cache, blur, StepKind::kFine).error;
      on_iteration_(mesh_, kDoneAfterSettling + kFineShare * float(step + 1) / float(fine.max_steps));
      if (error > fine.stall_ratio * previous_error) break;
      previous_error = error;
    }
  }

 private:
  /// Runs the depth search once, and fits the mesh to what it finds.
  void move_to_best_depths(float max_depth) {
    scene_.update_tones(options_.carving.photo_blur_px);
    SurfaceFit fit(mesh_);
    const std::vector<VertexTarget> targets =
        search_depths(scene_, environment_, Mirror(mesh_), fit.directions(), max_depth);
    const std::vector<VertexConstraint> contours =
        contour_constraints(scene_, mesh_, fit.directions(), edge_length_, options_.coarse.max_outline_noise);
    fit_targets(fit, mesh_, targets, contours, options_.carving.regularization);
    fit.apply(options_.carving.max_move_edges * edge_length_);
  }

  /// Takes one step for the mesh, the margin and the calibration. Returns the comparison from before the step.
  ReflectionComparison gauss_newton_step(StepCache& cache, const Blur& blur, StepKind kind) {
    const bool coarse = kind == StepKind::kCoarse;
    scene_.update_tones(blur.photo_px);
    const Mirror mirror(mesh_);
    if (cache.visibility.empty()) cache.visibility = find_visibility(scene_, mirror);
    ReflectionComparison comparison = compare_reflections(scene_, environment_, mirror, cache.visibility, blur);

    const float max_noise = coarse ? options_.coarse.max_outline_noise : options_.fine.max_outline_noise;
    const Regularization& regularization = coarse ? options_.coarse.regularization : options_.fine.regularization;
    const std::vector<VertexConstraint> contours =
        contour_constraints(scene_, mesh_, cache.fit.directions(), edge_length_, max_noise);
    cache.fit.solve(comparison.face_energies, contours, regularization);
    scene_.margin_px += cache.fit.margin_change();
    cache.fit.apply(options_.max_step_edges * edge_length_);

    refine_gains(scene_, comparison, coarse ? GainUpdate::kShared : GainUpdate::kPerView);
    // Blurred reflections are a worse guide to the placement than sharp backgrounds, so a coarse step leaves alone a
    // placement that the backgrounds gave.
    if (!coarse || !scene_.backgrounds_match_panorama()) refine_placement(scene_, comparison);
    return comparison;
  }

  Scene& scene_;
  const Environment& environment_;
  Mesh& mesh_;
  float edge_length_;
  const IterationCallback& on_iteration_;
  const PhotoRefinementOptions& options_;
};

}  // namespace

Mesh refine_by_photos(Scene& scene, const Environment& environment, Mesh mesh, float edge_length,
                      const IterationCallback& on_iteration, const PhotoRefinementOptions& options) {
  scene.update_tones(/*blur_px=*/0);
  scene.margin_px = measure_margin(scene);
  PhotoRefiner refiner(scene, environment, mesh, edge_length, on_iteration, options);
  refiner.carve_concavities();
  refiner.settle_coarse_mesh();
  refiner.recover_detail();
  return mesh;
}

}  // namespace vrecon::specular
