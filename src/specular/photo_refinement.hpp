#pragma once

#include "specular/iteration_callback.hpp"
#include "specular/photometry.hpp"

/// Method::kDefault. Over the vertices, the calibration, the masks' margin and any panorama that was not given, it
/// minimises
///
///     the photometric energy (photometry.hpp)  +  the silhouette term (contours.hpp)  +  bending (surface_fit.hpp)
///
/// Gauss-Newton converges only from close by, and the visual hull is far from the truth in every concavity. So the
/// method runs from coarse to fine, in four stages:
///
/// 1. Rounds of the depth search (depth_search.hpp) carve the concavities, each followed by one Gauss-Newton step.
/// 2. The mesh is subdivided, and further rounds search only where the photos still disagree with it.
/// 3. Gauss-Newton steps, on blurred photos and with the margin fixed, settle the mesh.
/// 4. The mesh is subdivided again, and steps on sharp photos recover the detail.
namespace vrecon::specular {

/// The settings of stages 1 and 2.
struct CarvingOptions {
  int max_rough_rounds = 8;  ///< Stage 1 takes at most this many rounds.
  int crevice_rounds = 3;    ///< Stage 2 takes this many.

  /// The first rounds of the two stages search these shares of Scene::radius deep, and each later one `depth_decay`
  /// times as deep as the round before.
  float rough_depth_share = 0.15f;
  float crevice_depth_share = 0.06f;
  float depth_decay = 0.87f;

  /// Stage 1 ends after `max_stalled_rounds` in a row in which the photometric error stays above `stall_ratio` times
  /// its lowest value.
  int max_stalled_rounds = 2;
  float stall_ratio = 0.997f;

  float rough_photo_blur_px = 2;   ///< Stage 1 sees the photos with this blur, which suits its large faces.
  float min_settled_share = 0.6f;  ///< Stage 2 skips a vertex whose support is above this share of its views.
  float max_move_edges = 2;        ///< In one round the search moves a vertex by at most this many edge lengths.
  int rounds_per_untangling = 3;
  Regularization regularization = {.bending = 100, .crease_rad = 0.3f, .damping = 0.002f};
};

/// The settings of the Gauss-Newton steps in stages 1 to 3.
struct CoarseStepOptions {
  int steps = 4;  ///< Stage 3 takes this many.
  Blur blur = {.photo_px = 1, .tilt_rad = 0.03f};

  /// It leaves the margin fixed, since a coarse mesh's rounded corners would be mistaken for loose masks.
  Regularization regularization = {.bending = 300, .crease_rad = 0.2f, .damping = 0.01f};

  /// This is the `max_noise` of contour_constraints(), also for the depth search. It holds the mesh firmly even to
  /// noisy outlines, or else parts that few reflections confirm would drift away for good.
  float max_outline_noise = 0.25f;
};

/// The settings of stage 4.
struct FineStepOptions {
  int min_steps = 5;
  int max_steps = 14;
  float stall_change = 0.02f;  ///< The stage ends once a step changes the error by less than this share.

  Blur first_blur = {.photo_px = 0, .tilt_rad = 0.015f, .doubted_tilt_rad = 0.15f};
  float min_tilt_blur_rad = 0.005f;
  float doubted_tilt_decay = 0.8f;  ///< Blur::doubted_tilt_rad shrinks by this factor with each step.

  Regularization regularization = {.bending = 20, .crease_rad = 0.2f, .damping = 0.01f, .margin_damping = 1};
  float max_outline_noise = 0.8f;  ///< This is the `max_noise` of contour_constraints().
};

struct PhotoRefinementOptions {
  CarvingOptions carving;
  CoarseStepOptions coarse;
  FineStepOptions fine;
  float tilt_blur_decay = 0.72f;  ///< In stages 3 and 4, Blur::tilt_rad shrinks by this factor with each step.
  float over_relaxation = 1.4f;   ///< A step is lengthened by this factor, since robust weights make it fall short.
  float max_step_edges = 0.5f;    ///< A Gauss-Newton step moves a vertex by at most this many edge lengths.
};

/// A refined mesh, and how the photos judge it.
struct Refined {
  Mesh mesh;
  std::vector<FaceVote> votes;
  float agreement = 0;  ///< This is ReflectionComparison::agreement.
};

/// Refines a visual hull whose edges are all about `edge_length` long, and returns a mesh with edges a quarter as long.
/// It gives up after stage 1 if a matte object would still explain the photos better. The scene must be calibrated. Its
/// calibration and margin are refined along the way.
Refined refine_by_photos(Scene& scene, Mesh mesh, float edge_length, const IterationCallback& on_iteration,
                         const PhotoRefinementOptions& options = {});

}  // namespace vrecon::specular
