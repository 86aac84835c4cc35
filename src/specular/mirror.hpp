#pragma once

#include "rays/ray_scene.hpp"
#include "reflection/likelihood.hpp"
#include "specular/scene.hpp"

namespace vrecon::specular {

/// Columns: two tangents, and the normal. Tilts of a normal are measured along these tangents.
inline Eigen::Matrix3f frame_about(const Vec3& normal) {
  Eigen::Matrix3f frame;
  frame.col(0) = normal.unitOrthogonal();
  frame.col(1) = normal.cross(frame.col(0));
  frame.col(2) = normal;
  return frame;
}

/// A ray, and how it changes with three quantities of the caller's choice.
struct LightPath {
  Vec3 origin, direction;
  Eigen::Matrix3f origin_slope = Eigen::Matrix3f::Zero(), direction_slope = Eigen::Matrix3f::Zero();
  int bounces = 0;

  /// Turns at the origin, about a normal that changes by `normal_slope`.
  void reflect(const Vec3& normal, const Eigen::Matrix3f& normal_slope);
};

/// A closed mesh as a mirror: who sees which part of it, and where the light goes. The mesh must outlive it.
class Mirror {
 public:
  explicit Mirror(const Mesh& mesh);

  const Mesh& mesh() const { return *mesh_; }
  const RayScene& rays() const { return rays_; }
  const std::vector<Vec3>& normals() const { return normals_; }  ///< Of the vertices.

  /// How the smooth normal changes as a point moves within a face.
  Eigen::Matrix3f curvature(int face) const;

  /// A bit for each view that sees the point, at a cosine of at least `least_cosine`.
  std::uint64_t seen_by(const Scene& scene, const Vec3& point, const Vec3& normal, float least_cosine) const;

  /// Follows a path from reflection to reflection until it leaves. False if it has not left after `most_bounces`.
  bool follow(LightPath& path, int most_bounces) const;

  /// What the views show at a vertex moved by each of `offsets` along `direction`, which is also the cone's axis.
  Probe probe(const Scene& scene, int vertex, const Vec3& direction, std::span<const float> offsets) const;

 private:
  const Mesh* mesh_;
  RayScene rays_;
  std::vector<Vec3> normals_;
};

/// Column i is the gradient, within the face, of the weight of its vertex i.
Eigen::Matrix3f weight_gradients(const Mesh& mesh, const Vec3i& face);

}  // namespace vrecon::specular
