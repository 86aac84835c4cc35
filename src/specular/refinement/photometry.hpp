#pragma once

#include "specular/refinement/surface_fit.hpp"
#include "specular/rendering/mirror.hpp"

/// The photometric energy, which compares the mesh's reflections with the photos:
///
///     sum over faces f, and over the views i that see them, of pixels_fi * 2 log(1 + |r_fi|^2 / (2 sigma_fi^2))
///
/// The residual r_fi is the tone of photo i at the face's centroid, minus the tone of the surroundings at the end of
/// that view's ray after up to three reflections. pixels_fi is the face's area in the photo, and sigma_fi is the error
/// that such a prediction is expected to have, which grows with the contrast of what is reflected.
///
/// This file linearises the energy in the shape, the gains, the material and the placement. SurfaceFit and
/// calibration_steps.hpp solve the equations that result.
namespace vrecon::specular {

struct FaceVisibility {
  ViewSet views = 0;

  /// Those of them whose reflected ray was found to miss the object. It is not traced again until this is cleared.
  ViewSet unobstructed = 0;

  float outlier_share = 0;  ///< One minus FaceVote::unanimity() in the last comparison.
};

struct FaceVote {
  float support = 0;  ///< A soft count of the views that agree with it, minus those that disagree.
  float voters = 0;   ///< The number of those views.

  /// One over the variance that a pixel's worth of the face leaves to its tilt, in the worse of the two directions. It
  /// is small where the face mirrors nothing but plain surroundings, with which any normal agrees.
  float tilt_information = 0;

  /// Returns how nearly all the views agree, from 0 to 1.
  float unanimity() const {
    constexpr float kFullShare = 0.5f;  // Reached if three views in four agree.
    return clamp(support / (kFullShare * (voters + 1)), 0, 1);
  }
};

struct ReflectedLight {
  Vec3 direction;  ///< In the panorama's axes.
  float weight = 0;
  Vec4 tone;
};

/// How well a mesh's reflections match the photos, and the Gauss-Newton equations that would improve the match.
struct ReflectionComparison {
  std::vector<FaceEnergy> face_energies;
  std::vector<FaceVote> votes;

  float error = 0;  ///< The mean length of the residuals, in tones.

  /// One minus the ratio of `error` to the error of a matte model, in which each face has one colour in all views. It
  /// is near 0 or below for an object that does not mirror these surroundings.
  float agreement = 0;

  /// For each view, the equations for the change in the logarithm of its gain.
  std::vector<LeastSquares<3>> gain_equations;

  /// The equations for a rotation vector of the panorama, and for the change in Placement::inverse_radius times
  /// Views::radius.
  LeastSquares<4> placement_equations;

  /// The equations for the changes in Material::fresnel and in the square of Material::roughness_rad.
  LeastSquares<2> material_equations;

  std::vector<ReflectedLight> reflected_light;  ///< Filled in on request, if the panorama is estimated.
};

/// How much the two sides of the comparison are blurred. More blur lets Gauss-Newton converge from further away.
struct Blur {
  float photo_px = 0;  ///< The photos are blurred by this much.
  float tilt_rad = 0;  ///< The error that the normals may still have. The panorama is blurred to cover it.

  /// The further error of a face that no view agrees with, such as one across a rib that the mesh does not have yet.
  float outlier_tilt_rad = 0;
};

/// Brings the state's tones up to date, and evaluates and linearises the photometric energy. `visibilities` has an
/// entry for each face, or is empty and then filled in; it is told which rays were unobstructed. `collect_light` asks
/// for ReflectionComparison::reflected_light.
ReflectionComparison compare_reflections(SolverState& state, const Mirror& mirror,
                                         std::vector<FaceVisibility>& visibilities, const Blur& blur,
                                         bool collect_light = false);

}  // namespace vrecon::specular
