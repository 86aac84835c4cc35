#pragma once

#include <memory>
#include <vrecon/core/device.hpp>
#include <vrecon/specular/radiometry.hpp>

/// @file
/// The distribution over the normals at a point of a mirror, after Godard, Hedman, Li and Brostow, "Multi-view
/// Reconstruction of Highly Specular Surfaces in Uncontrolled Environments" (3DV 2015). Link vrecon::specular. Up to a
/// constant, the energy of a normal n is
///
///     -log p(n) = (nu + 3) / 2 * sum over views i of log(nu * sigma^2 + |t_i - e_i(n)|^2)
///
/// where t_i is the tone in photo i, and e_i(n) is the tone of the environment along that view's ray reflected about n.
/// This is a t-distribution, whose heavy tail lets a few views be wrong.
namespace vrecon::specular {

struct NormalOptions {
  float nu = 0.01f;     ///< The degrees of freedom. This and `sigma` are the values of the paper's supplement.
  float sigma = 0.01f;  ///< The scale, in tones.
  /// A view whose ray would meet the object again costs as much as a residual of this many tones.
  float uninformative_residual = 0.12f;
  float environment_blur_rad = 0.01f;
  /// The log-density is blurred on the sphere by this angle. Method::kPaper begins with 5 degrees, and ends with this.
  float blur_deg = 2;
  bool inter_reflections = true;  ///< If this is false, every reflection is assumed to reach the environment.

  Settings settings() {
    return {{"nu", &nu, 0.001, 100},
            {"sigma", &sigma, 0.001, 1},
            {"uninformative_residual", &uninformative_residual, 0.001, 2},
            {"environment_blur_rad", &environment_blur_rad, 0.001, 0.5},
            {"blur_deg", &blur_deg, 0.5, 6},
            {"inter_reflections", &inter_reflections}};
  }
};

struct NormalDensities {
  std::vector<Vec3> normals;         ///< Candidates 1.8 degrees apart, within 55 degrees of the mesh's own normal.
  std::vector<float> log_densities;  ///< A normal about which no view is informative has 0.
};

/// What the paper calls the representative normal: the mode that agrees best with those of a vertex's neighbours.
struct VertexNormal {
  Vec3 normal;
  float weight = 0;  ///< How clear that mode is, from 0 to 1.
};

/// Several threads may use it at once.
class NormalDistribution {
 public:
  /// `mesh` is a rough shape of the object, such as its hull. It says which views see a point, and which reflections
  /// meet the object again.
  NormalDistribution(Model model, Mesh mesh, const NormalOptions& options = {}, Device device = Device::kCpu);

  /// The point need not lie on the mesh. It is seen by the views that see the nearest point that does.
  NormalDensities at(const Vec3& point) const;

  std::vector<VertexNormal> vertex_normals() const;

 private:
  struct Contents;
  std::shared_ptr<const Contents> contents_;
};

}  // namespace vrecon::specular
