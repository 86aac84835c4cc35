#pragma once

#include <memory>
#include <optional>
#include <vrecon/core/mesh.hpp>

namespace vrecon {

/// Casts rays at a mesh.
class RayScene {
 public:
  struct Hit {
    float distance;  ///< In multiples of the ray's direction.
    int face;
    Vec3 weights;  ///< Of the face's three vertices.
  };

  explicit RayScene(const Mesh& mesh);
  ~RayScene();
  RayScene(const RayScene&) = delete;
  RayScene& operator=(const RayScene&) = delete;

  std::optional<Hit> cast(const Vec3& origin, const Vec3& direction) const;

  /// Whether a point is out in the open: at least 2 of 24 rays escape, none of them steeply downward (-Y).
  /// Unlike counting crossings, this copes with open garments and with parts that cut through each other.
  bool is_outside(const Vec3& point_m) const;

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
};

/// The faces of `mesh` that can be seen from outside: what a perfect scanner would return.
Mesh outer_surface(const Mesh& mesh, const RayScene& scene);

}  // namespace vrecon
