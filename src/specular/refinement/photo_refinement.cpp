#include "specular/refinement/photo_refinement.hpp"

#include "specular/environment/panorama_learning.hpp"
#include "specular/meshing/meshing.hpp"
#include "specular/refinement/calibration_steps.hpp"
#include "specular/refinement/confidence.hpp"
#include "specular/refinement/depth_search.hpp"
#include "specular/refinement/surface_fit.hpp"

namespace vrecon::specular {
namespace {

// The shares of the work that are reported as done after phases 1 to 3.
constexpr float kDoneAfterRoughCarving = 0.3f;
constexpr float kDoneAfterCrevices = 0.55f;
constexpr float kDoneAfterSettling = 0.65f;

/// Phases 1 to 3 compare with this blur. They hold the mesh firmly even to noisy outlines, or else parts that few
/// reflections confirm would drift away for good.
constexpr Blur kCoarseBlur = {.photo_px = 1, .tilt_rad = 0.03f};
constexpr float kCoarseOutlineNoise = 0.25f;

/// In phases 3 and 4, Blur::tilt_rad shrinks by this factor with each step.
constexpr float kTiltBlurDecay = 0.72f;

class PhotoRefiner {
 public:
  PhotoRefiner(SolverState& state, Mesh mesh, float edge_length, const IterationCallback& on_iteration,
               const RefinementOptions& options)
      : state_(state),
        mesh_(std::move(mesh)),
        edge_length_(edge_length),
        on_iteration_(on_iteration),
        options_(options) {}

  Refined run() {
    carve_roughly();
    if (last_.agreement > 0) {
      untangle(mesh_, edge_length_);
      carve_crevices();
      untangle(mesh_, edge_length_);
      settle();
      recover_detail();
    }
    return {.mesh = std::move(mesh_), .votes = std::move(last_.votes), .agreement = last_.agreement};
  }

 private:
  /// Runs phase 1, in which each round searches less deep, until the photometric error stalls.
  void carve_roughly() {
    // It has stalled after so many rounds in a row in which the error stays above this ratio to its lowest.
    constexpr int kMaxStalledRounds = 2;
    constexpr float kStallRatio = 0.997f;
    constexpr int kRoundsPerUntangling = 3;
    const Blur blur{.photo_px = 2, .tilt_rad = kCoarseBlur.tilt_rad};  // This suits the large faces.
    if (state_.environment.is_estimated()) compare(blur, PanoramaDetail::kCoarse);
    float lowest_error = std::numeric_limits<float>::infinity();
    int stalled_rounds = 0;
    for (int round = 0; round < options_.max_carving_rounds && stalled_rounds < kMaxStalledRounds; ++round) {
      move_to_best_depths(blur, options_.search_depth, round, std::vector<std::uint8_t>(mesh_.vertices.size()));
      if ((round + 1) % kRoundsPerUntangling == 0) untangle(mesh_, edge_length_);
      step_on_new_mesh(blur);
      stalled_rounds = last_.error < kStallRatio * lowest_error ? 0 : stalled_rounds + 1;
      lowest_error = std::min(lowest_error, last_.error);
      on_iteration_(mesh_, kDoneAfterRoughCarving * float(round + 1) / float(options_.max_carving_rounds));
    }
  }

  /// Runs phase 2.
  void carve_crevices() {
    constexpr float kCreviceDepth = 0.06f;    // The first round searches this share of Views::radius deep.
    constexpr float kMinSettledShare = 0.6f;  // A vertex is skipped if its support is above this share of its views.
    mesh_ = subdivide(mesh_);
    edge_length_ /= 2;
    for (int round = 0; round < options_.crevice_rounds; ++round) {
      step_on_new_mesh(kCoarseBlur);
      std::vector<std::uint8_t> settled;
      for (const FaceVote& vote : vertex_votes(mesh_, last_.votes)) {
        settled.push_back(std::uint8_t(vote.support > kMinSettledShare * vote.voters));
      }
      move_to_best_depths(kCoarseBlur, kCreviceDepth, round, settled);
      on_iteration_(mesh_, std::lerp(kDoneAfterRoughCarving, kDoneAfterCrevices,
                                     float(round + 1) / float(options_.crevice_rounds)));
    }
  }

  /// Runs phase 3, in which the surroundings get sharper with each step.
  void settle() {
    SurfaceFit fit(mesh_);
    visibilities_.clear();
    Blur blur = kCoarseBlur;
    for (int step = 0; step < options_.settling_steps; ++step) {
      // The fine mesh will inherit which rays are unobstructed, so the last step traces them all again.
      if (step == options_.settling_steps - 1) {
        for (FaceVisibility& visibility : visibilities_) visibility.unobstructed = 0;
      }
      compare(blur, every_second(step, PanoramaDetail::kMiddle));
      coarse_step(fit);
      refine_material(state_.radiometry, last_);
      blur.tilt_rad *= kTiltBlurDecay;
    }
    on_iteration_(mesh_, kDoneAfterSettling);
  }

  /// Runs phase 4, until the photometric error stalls.
  void recover_detail() {
    constexpr int kMinSteps = 5;
    constexpr float kStallChange = 0.02f;  // The phase ends once a step changes the error by less than this share.
    constexpr float kMinTiltBlurRad = 0.005f, kOutlierTiltDecay = 0.8f, kOutlineNoise = 0.8f;
    const Regularization regularization = {
        .bending = options_.detail_bending, .crease_rad = 0.2f, .damping = 0.01f, .margin_damping = 1};
    mesh_ = subdivide(mesh_);
    edge_length_ /= 2;
    for (const FaceVisibility& visibility : std::exchange(visibilities_, {}))
      visibilities_.insert(visibilities_.end(), kFacesPerSubdivision, visibility);
    SurfaceFit fit(mesh_);
    Blur blur = {.photo_px = 0, .tilt_rad = 0.015f, .outlier_tilt_rad = 0.15f};
    for (int step = 0; step < options_.max_detail_steps; ++step) {
      const float previous_error = last_.error;
      compare(blur, every_second(step, PanoramaDetail::kFine));
      move_by_comparison(fit, regularization, kOutlineNoise);
      refine_gains(state_.radiometry, last_, GainUpdate::kPerView);
      refine_placement(state_, last_);
      refine_material(state_.radiometry, last_);
      on_iteration_(mesh_, std::lerp(kDoneAfterSettling, 1.0f, float(step + 1) / float(options_.max_detail_steps)));
      if (step + 1 >= kMinSteps && std::abs(last_.error / previous_error - 1) < kStallChange) break;
      blur.tilt_rad = std::max(kMinTiltBlurRad, kTiltBlurDecay * blur.tilt_rad);
      blur.outlier_tilt_rad *= kOutlierTiltDecay;
    }
  }

  /// A panorama changes little in one step, so it is learned only in every second one.
  static std::optional<PanoramaDetail> every_second(int step, PanoramaDetail detail) {
    return step % 2 == 0 ? std::optional(detail) : std::nullopt;
  }

  /// Runs the depth search once, fits the mesh to what it finds, and evens out its triangles.
  void move_to_best_depths(const Blur& blur, float first_depth_share, int round,
                           std::span<const std::uint8_t> settled) {
    constexpr float kDepthDecay = 0.87f;  // Each round searches this many times as deep as the one before.
    constexpr float kMaxMoveEdges = 2;
    constexpr Regularization kRegularization = {.bending = 100, .crease_rad = 0.3f, .damping = 0.002f};
    const float max_depth = first_depth_share * state_.views.radius * std::pow(kDepthDecay, float(round));
    state_.update_tones(blur.photo_px);
    SurfaceFit fit(mesh_);
    const std::vector<VertexTarget> targets =
        search_depths(state_, Mirror(mesh_), fit.directions(), max_depth, settled);
    const std::vector<VertexConstraint> contours = contour_constraints(
        state_.views, state_.environment.table, mesh_, fit.directions(), edge_length_, kCoarseOutlineNoise);
    fit_targets(fit, mesh_, targets, contours, kRegularization);
    fit.apply(kMaxMoveEdges * edge_length_);
    mesh_ = remesh(mesh_, edge_length_);
  }

  /// Takes one Gauss-Newton step on a mesh whose faces have changed.
  void step_on_new_mesh(const Blur& blur) {
    SurfaceFit fit(mesh_);
    visibilities_.clear();
    compare(blur, PanoramaDetail::kCoarse);
    coarse_step(fit);
  }

  /// Compares the mesh with the photos. If a detail is given, an estimated panorama is then learned anew.
  void compare(const Blur& blur, std::optional<PanoramaDetail> detail) {
    last_ = compare_reflections(state_, Mirror(mesh_), visibilities_, blur, /*collect_light=*/detail.has_value());
    if (detail) learn_panorama(state_.environment, std::exchange(last_.reflected_light, {}), *detail);
  }

  /// Takes the last comparison's step for the mesh and the margin.
  void move_by_comparison(SurfaceFit& fit, const Regularization& regularization, float max_outline_noise) {
    constexpr float kOverRelaxation = 1.4f;  // Robust weights make a step fall short.
    constexpr float kMaxStepEdges = 0.5f;
    fit.solve(last_.face_energies,
              contour_constraints(state_.views, state_.environment.table, mesh_, fit.directions(), edge_length_,
                                  max_outline_noise),
              regularization);
    fit.scale_solution(kOverRelaxation);
    state_.views.margin_px += fit.margin_change();
    fit.apply(kMaxStepEdges * edge_length_);
  }

  void coarse_step(SurfaceFit& fit) {
    // The margin stays fixed, since a coarse mesh's rounded corners would be mistaken for loose masks.
    constexpr Regularization kRegularization = {.bending = 300, .crease_rad = 0.2f, .damping = 0.01f};
    move_by_comparison(fit, kRegularization, kCoarseOutlineNoise);
    refine_gains(state_.radiometry, last_, GainUpdate::kShared);
    // Blurred reflections are a worse guide to the placement than sharp backgrounds.
    if (!state_.environment.backgrounds_match) refine_placement(state_, last_);
  }

  SolverState& state_;
  Mesh mesh_;
  float edge_length_;
  const IterationCallback& on_iteration_;
  const RefinementOptions& options_;
  std::vector<FaceVisibility> visibilities_;  ///< Kept while the mesh keeps its faces, and found anew if empty.
  ReflectionComparison last_;
};

}  // namespace

Refined refine_by_photos(SolverState& state, Mesh mesh, float edge_length, const IterationCallback& on_iteration,
                         const RefinementOptions& options) {
  state.update_tones(/*blur_px=*/0);
  state.views.margin_px = measure_margin(state);
  return PhotoRefiner(state, std::move(mesh), edge_length, on_iteration, options).run();
}

}  // namespace vrecon::specular
