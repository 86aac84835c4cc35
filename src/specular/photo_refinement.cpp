#include "specular/photo_refinement.hpp"

#include "specular/calibration.hpp"
#include "specular/confidence.hpp"
#include "specular/contours.hpp"
#include "specular/depth_search.hpp"
#include "specular/mask_margin.hpp"
#include "specular/mesh_repair.hpp"
#include "specular/panorama_learning.hpp"
#include "specular/remeshing.hpp"
#include "specular/subdivision.hpp"

namespace vrecon::specular {
namespace {

// These are the shares of the work that are reported as done after stages 1 to 3.
constexpr float kDoneAfterRoughCarving = 0.3f;
constexpr float kDoneAfterCrevices = 0.55f;
constexpr float kDoneAfterSettling = 0.65f;

/// Runs the four stages on a scene that the caller owns.
class PhotoRefiner {
 public:
  PhotoRefiner(Scene& scene, Mesh mesh, float edge_length, const IterationCallback& on_iteration,
               const PhotoRefinementOptions& options)
      : scene_(scene),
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
  /// Runs stage 1, in which each round searches less deep, until the photometric error stalls.
  void carve_roughly() {
    const CarvingOptions& carving = options_.carving;
    const Blur blur{.photo_px = carving.rough_photo_blur_px, .tilt_rad = options_.coarse.blur.tilt_rad};
    if (scene_.surroundings.is_estimated()) compare(blur, PanoramaDetail::kCoarse);
    float lowest_error = std::numeric_limits<float>::infinity();
    int stalled_rounds = 0;
    for (int round = 0; round < carving.max_rough_rounds && stalled_rounds < carving.max_stalled_rounds; ++round) {
      move_to_best_depths(blur, carving.rough_depth_share, round, std::vector<std::uint8_t>(mesh_.vertices.size()));
      if ((round + 1) % carving.rounds_per_untangling == 0) untangle(mesh_, edge_length_);
      step_on_new_mesh(blur);
      stalled_rounds = last_.error < carving.stall_ratio * lowest_error ? 0 : stalled_rounds + 1;
      lowest_error = std::min(lowest_error, last_.error);
      on_iteration_(mesh_, kDoneAfterRoughCarving * float(round + 1) / float(carving.max_rough_rounds));
    }
  }

  /// Runs stage 2.
  void carve_crevices() {
    const CarvingOptions& carving = options_.carving;
    mesh_ = subdivide(mesh_);
    edge_length_ /= 2;
    for (int round = 0; round < carving.crevice_rounds; ++round) {
      step_on_new_mesh(options_.coarse.blur);
      std::vector<std::uint8_t> settled;
      for (const FaceVote& vote : vertex_votes(mesh_, last_.votes)) {
        settled.push_back(std::uint8_t(vote.support > carving.min_settled_share * vote.voters));
      }
      move_to_best_depths(options_.coarse.blur, carving.crevice_depth_share, round, settled);
      on_iteration_(mesh_, std::lerp(kDoneAfterRoughCarving, kDoneAfterCrevices,
                                     float(round + 1) / float(carving.crevice_rounds)));
    }
  }

  /// Runs stage 3, in which the surroundings get sharper with each step.
  void settle() {
    SurfaceFit fit(mesh_);
    sights_.clear();
    Blur blur = options_.coarse.blur;
    for (int step = 0; step < options_.coarse.steps; ++step) {
      // The fine mesh will inherit which rays are unobstructed, so the last step traces them all again.
      if (step == options_.coarse.steps - 1) {
        for (Sight& sight : sights_) sight.unobstructed = 0;
      }
      compare(blur, every_second(step, PanoramaDetail::kMiddle));
      take_coarse_step(fit);
      refine_material(scene_, last_);
      blur.tilt_rad *= options_.tilt_blur_decay;
    }
    on_iteration_(mesh_, kDoneAfterSettling);
  }

  /// Runs stage 4, until the photometric error stalls.
  void recover_detail() {
    const FineStepOptions& fine = options_.fine;
    mesh_ = subdivide(mesh_);
    edge_length_ /= 2;
    for (const Sight& sight : std::exchange(sights_, {})) sights_.insert(sights_.end(), kFacesPerSubdivision, sight);
    SurfaceFit fit(mesh_);
    Blur blur = fine.first_blur;
    for (int step = 0; step < fine.max_steps; ++step) {
      const float previous_error = last_.error;
      compare(blur, every_second(step, PanoramaDetail::kFine));
      move_by_comparison(fit, fine.regularization, fine.max_outline_noise);
      refine_gains(scene_, last_, GainUpdate::kPerView);
      refine_placement(scene_, last_);
      refine_material(scene_, last_);
      on_iteration_(mesh_, std::lerp(kDoneAfterSettling, 1.0f, float(step + 1) / float(fine.max_steps)));
      if (step + 1 >= fine.min_steps && std::abs(last_.error / previous_error - 1) < fine.stall_change) break;
      blur.tilt_rad = std::max(fine.min_tilt_blur_rad, options_.tilt_blur_decay * blur.tilt_rad);
      blur.doubted_tilt_rad *= fine.doubted_tilt_decay;
    }
  }

  /// A panorama changes little in one step, so it is learned only in every second one.
  static std::optional<PanoramaDetail> every_second(int step, PanoramaDetail detail) {
    return step % 2 == 0 ? std::optional(detail) : std::nullopt;
  }

  /// Runs the depth search once, fits the mesh to what it finds, and evens out its triangles.
  void move_to_best_depths(const Blur& blur, float first_depth_share, int round,
                           std::span<const std::uint8_t> settled) {
    const CarvingOptions& carving = options_.carving;
    const float max_depth = first_depth_share * scene_.radius * std::pow(carving.depth_decay, float(round));
    scene_.update_tones(blur.photo_px);
    SurfaceFit fit(mesh_);
    const std::vector<VertexTarget> targets =
        search_depths(scene_, Mirror(mesh_), fit.directions(), max_depth, settled);
    const std::vector<VertexConstraint> contours =
        contour_constraints(scene_, mesh_, fit.directions(), edge_length_, options_.coarse.max_outline_noise);
    fit_targets(fit, mesh_, targets, contours, carving.regularization);
    fit.apply(carving.max_move_edges * edge_length_);
    mesh_ = remesh(mesh_, edge_length_);
  }

  /// Takes one Gauss-Newton step on a mesh whose faces have changed.
  void step_on_new_mesh(const Blur& blur) {
    SurfaceFit fit(mesh_);
    sights_.clear();
    compare(blur, PanoramaDetail::kCoarse);
    take_coarse_step(fit);
  }

  /// Compares the mesh with the photos. If a detail is given, an estimated panorama is then learned anew.
  void compare(const Blur& blur, std::optional<PanoramaDetail> detail) {
    scene_.update_tones(blur.photo_px);
    const Mirror mirror(mesh_);
    if (sights_.empty()) sights_ = find_sights(scene_, mirror);
    last_ = compare_reflections(scene_, mirror, sights_, {.blur = blur, .collect_light = detail.has_value()});
    if (detail) learn_panorama(scene_.surroundings, std::exchange(last_.reflected_light, {}), *detail);
  }

  /// Takes the last comparison's step for the mesh and the margin.
  void move_by_comparison(SurfaceFit& fit, const Regularization& regularization, float max_outline_noise) {
    fit.solve(last_.face_energies,
              contour_constraints(scene_, mesh_, fit.directions(), edge_length_, max_outline_noise), regularization);
    fit.scale_solution(options_.over_relaxation);
    scene_.margin_px += fit.margin_change();
    fit.apply(options_.max_step_edges * edge_length_);
  }

  void take_coarse_step(SurfaceFit& fit) {
    move_by_comparison(fit, options_.coarse.regularization, options_.coarse.max_outline_noise);
    refine_gains(scene_, last_, GainUpdate::kShared);
    // Blurred reflections are a worse guide to the placement than sharp backgrounds.
    if (!scene_.backgrounds_match) refine_placement(scene_, last_);
  }

  Scene& scene_;
  Mesh mesh_;
  float edge_length_;
  const IterationCallback& on_iteration_;
  const PhotoRefinementOptions& options_;
  std::vector<Sight> sights_;  ///< They are kept while the mesh keeps its faces, and are found anew if empty.
  ReflectionComparison last_;
};

}  // namespace

Refined refine_by_photos(Scene& scene, Mesh mesh, float edge_length, const IterationCallback& on_iteration,
                         const PhotoRefinementOptions& options) {
  scene.update_tones(/*blur_px=*/0);
  scene.margin_px = measure_margin(scene);
  return PhotoRefiner(scene, std::move(mesh), edge_length, on_iteration, options).run();
}

}  // namespace vrecon::specular
