#pragma once

#include "specular/iteration_callback.hpp"
#include "specular/photometry.hpp"

/// Method::kDefault. Over the vertices, the gains, the panorama's placement and the masks' margin, it minimises
///
///     the photometric energy (photometry.hpp)  +  the silhouette term (contours.hpp)  +  bending (surface_fit.hpp)
///
/// Gauss-Newton converges only from close by, and the visual hull is far from the truth in every concavity. So the
/// method runs from coarse to fine, in three stages:
///
/// 1. Rounds of the depth search (depth_search.hpp) carve the concavities, each followed by one coarse step.
/// 2. Coarse Gauss-Newton steps, on blurred photos and with the margin fixed, settle the mesh.
/// 3. Fine Gauss-Newton steps, on a subdivided mesh and sharp photos, recover the detail.
namespace vrecon::specular {

/// The settings of stage 1.
struct CarvingOptions {
  int max_rounds = 12;

  /// The first round searches this share of Scene::radius deep, and each later one `depth_decay` times as deep as the
  /// round before.
  float first_depth_share = 0.15f;
  float depth_decay = 0.87f;

  /// The stage ends after `max_stalled_rounds` in a row in which the photometric error stays above `stall_ratio` times
  /// its lowest value. Two rounds can stall by chance, halfway down a concavity.
  int max_stalled_rounds = 3;
  float stall_ratio = 0.997f;

  float photo_blur_px = 0.7f;  ///< The search sees the photos with this blur.
  float max_move_edges = 2;    ///< In one round the search moves a vertex by at most this many edge lengths.
  int rounds_per_untangling = 3;
  Regularization regularization = {.bending = 100, .crease_rad = 0.3f, .damping = 0.002f};
};

/// The settings of the coarse steps, in stages 1 and 2.
struct CoarseStepOptions {
  int steps = 4;  ///< Stage 2 takes this many.
  Blur blur = {.photo_px = 1, .tilt_rad = 0.03f};

  /// It leaves the margin fixed, since a coarse mesh's rounded corners would be mistaken for loose masks.
  Regularization regularization = {.bending = 300, .crease_rad = 0.2f, .damping = 0.01f};

  /// This is the `max_noise` of contour_constraints(), also for the depth search. It holds the mesh firmly even to
  /// noisy outlines, or else parts that few reflections confirm would drift away for good.
  float max_outline_noise = 0.25f;
};

/// The settings of stage 3.
struct FineStepOptions {
  int max_steps = 8;
  float stall_ratio = 0.975f;  ///< The stage ends once the error is above this share of the step before's.

  /// Blur::tilt_rad starts at the first of these, and does not shrink below the second.
  float first_tilt_blur_rad = 0.015f;
  float min_tilt_blur_rad = 0.005f;

  Regularization regularization = {.bending = 100, .crease_rad = 0.2f, .damping = 0.01f, .margin_damping = 1};
  float max_outline_noise = 0.8f;  ///< This is the `max_noise` of contour_constraints().
};

struct PhotoRefinementOptions {
  CarvingOptions carving;
  CoarseStepOptions coarse;
  FineStepOptions fine;
  float tilt_blur_decay = 0.72f;  ///< In stages 2 and 3, Blur::tilt_rad shrinks by this factor with each step.
  float max_step_edges = 0.5f;    ///< A Gauss-Newton step moves a vertex by at most this many edge lengths.
};

/// Refines a visual hull whose edges are all about `edge_length` long, and returns a mesh with edges half as long. The
/// scene must be calibrated. Its calibration and margin are refined along the way.
Mesh refine_by_photos(Scene& scene, const Environment& environment, Mesh mesh, float edge_length,
                      const IterationCallback& on_iteration, const PhotoRefinementOptions& options = {});

}  // namespace vrecon::specular
