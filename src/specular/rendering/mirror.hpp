#pragma once

#include "rays/ray_scene.hpp"
#include "reflection/likelihood.hpp"
#include "specular/meshing/local_geometry.hpp"
#include "specular/radiometry/solver_state.hpp"

namespace vrecon::specular {

/// A set of views, in which bit i stands for Views::of_object[i].
using ViewSet = std::uint64_t;

/// A closed mesh treated as a perfect mirror, which answers what sees a point and where a ray ends up. The mesh must
/// outlive it, and a mesh that has moved needs a new one.
class Mirror {
 public:
  explicit Mirror(const Mesh& mesh);

  const Mesh& mesh() const { return *mesh_; }
  const RayScene& rays() const { return rays_; }
  const std::vector<Vec3>& normals() const { return normals_; }  ///< Returns the unit normal of each vertex.

  /// Returns the Jacobian of the interpolated normal with respect to a position within a face.
  Eigen::Matrix3f curvature(int face) const;

  /// Returns the views that see a point unoccluded, at a cosine of at least `min_cosine` from its normal.
  ViewSet views_that_see(const SolverState& state, const Vec3& point, const Vec3& normal, float min_cosine) const;

  /// Follows a path from reflection to reflection, and returns whether it escapes to the surroundings. It fails if it
  /// would need more than `max_bounces` in all, or if it grazes a face or hits one from behind.
  bool trace(LightPath& path, int max_bounces) const;

  /// Gathers what the views show at a point that is moved by each of `offsets` along `direction`. That direction is
  /// also the axis of the probe's cone of candidate normals. What is visible is decided at the point `on_surface`,
  /// where the mesh has this `normal`.
  Probe probe(const SolverState& state, const Vec3& point, const Vec3& on_surface, const Vec3& normal,
              const Vec3& direction, std::span<const float> offsets) const;

  /// Gathers what the views show at the vertex itself, for a cone about its normal.
  Probe probe(const SolverState& state, int vertex) const;

 private:
  /// Fills in the probe's visibility map, for rays from `origin` that lie above the plane with this normal.
  void trace_visibility(const Vec3& origin, const Vec3& normal, Probe& probe) const;

  const Mesh* mesh_;
  RayScene rays_;
  std::vector<Vec3> normals_;
};

}  // namespace vrecon::specular
