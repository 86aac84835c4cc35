#pragma once

#include "specular/mirror.hpp"
#include "specular/surface_fit.hpp"

namespace vrecon::specular {

/// A small least-squares problem.
template <int Count>
struct Equations {
  Eigen::Matrix<float, Count, Count> hessian = Eigen::Matrix<float, Count, Count>::Zero();
  Eigen::Vector<float, Count> pull = Eigen::Vector<float, Count>::Zero();

  /// Asks that `slope` times the unknowns be `miss`.
  void add(const Eigen::Matrix<float, 3, Count>& slope, const Vec3& miss, float weight) {
    hessian += weight * slope.transpose() * slope;
    pull += weight * slope.transpose() * miss;
  }
  void operator+=(const Equations& other) {
    hessian += other.hessian;
    pull += other.pull;
  }
};

/// A mesh's reflections held against the photos, and the Gauss-Newton equations that would bring them closer.
struct Photometry {
  std::vector<Evidence> evidence;  ///< For each face.
  std::vector<float> support;      ///< For each face, how many views agree with it, less those that do not.
  float error = 0;                 ///< The mean difference in tone.

  /// 1 less the error over that of a matte object, each of whose points has one colour. Near 0 or below for an object
  /// that does not mirror these surroundings.
  float agreement = 0;

  std::vector<Equations<3>> gains;  ///< For the logarithm of each view's gain.
  Equations<4> placement;           ///< For a turn of the panorama, and its nearness times the scene's radius.
};

struct Blur {
  float photo_px = 0;  ///< As given to Scene::develop.
  float tilt_rad = 0;  ///< How wrong the normals may still be.
};

/// For each face, the views that see its middle.
std::vector<std::uint64_t> find_visibility(const Scene& scene, const Mirror& mirror);

Photometry compare_reflections(const Scene& scene, const Environment& environment, const Mirror& mirror,
                               std::span<const std::uint64_t> visibility, const Blur& blur);

}  // namespace vrecon::specular
