#pragma once

#include "specular/mirror.hpp"
#include "specular/surface_fit.hpp"

/// The photometric energy, which compares the mesh's reflections with the photos:
///
///     sum over faces f, and over the views i that see them, of pixels_fi * 2 log(1 + |r_fi|^2 / (2 sigma_fi^2))
///
/// The residual r_fi is the tone of photo i at the face's centroid, minus the tone of the panorama at the end of that
/// view's ray after up to three reflections. pixels_fi is the face's area in the photo, and sigma_fi is the error that
/// such a prediction is expected to have, which grows with the contrast of what is reflected.
///
/// This file linearises the energy in the shape, the gains and the placement. SurfaceFit and calibration.hpp solve the
/// equations that result.
namespace vrecon::specular {

/// The normal equations, hessian * x = rhs, of a small weighted least-squares problem.
template <int Size>
struct NormalEquations {
  Eigen::Matrix<float, Size, Size> hessian = Eigen::Matrix<float, Size, Size>::Zero();
  Eigen::Vector<float, Size> rhs = Eigen::Vector<float, Size>::Zero();

  /// Adds the term weight * |jacobian * x - residual|^2.
  void add(const Eigen::Matrix<float, 3, Size>& jacobian, const Vec3& residual, float weight) {
    hessian += weight * jacobian.transpose() * jacobian;
    rhs += weight * jacobian.transpose() * residual;
  }

  void operator+=(const NormalEquations& other) {
    hessian += other.hessian;
    rhs += other.rhs;
  }
};

/// How well a mesh's reflections match the photos, and the Gauss-Newton equations that would improve the match.
struct ReflectionComparison {
  std::vector<FaceEnergy> face_energies;

  /// For each face, a soft count of the views that agree with it, minus those that disagree.
  std::vector<float> support;

  float error = 0;  ///< The mean length of the residuals, in tones.

  /// One minus the ratio of `error` to the error of a matte model, in which each face has one colour in all views. It
  /// is near 0 or below for an object that does not mirror these surroundings.
  float agreement = 0;

  /// For each view, the equations for the change in the logarithm of its gain.
  std::vector<NormalEquations<3>> gain_equations;

  /// The equations for a rotation vector of the panorama, and for the change in Placement::inverse_radius times
  /// Scene::radius.
  NormalEquations<4> placement_equations;
};

/// How much the two sides of the comparison are blurred. More blur lets Gauss-Newton converge from further away.
struct Blur {
  float photo_px = 0;  ///< The blur that was given to Scene::update_tones().
  float tilt_rad = 0;  ///< The error that the normals may still have. The panorama is blurred to cover it.
};

/// Returns, for each face, the views that see its centroid.
std::vector<ViewSet> find_visibility(const Scene& scene, const Mirror& mirror);

/// Evaluates and linearises the photometric energy. The scene's tones must be up to date.
ReflectionComparison compare_reflections(const Scene& scene, const Environment& environment, const Mirror& mirror,
                                         std::span<const ViewSet> visibility, const Blur& blur);

}  // namespace vrecon::specular
