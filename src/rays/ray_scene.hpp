#pragma once

#include <memory>
#include <optional>
#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// Casts rays at a mesh. Link vrecon::rays.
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

  /// Whether the ray meets the mesh, further than `near` from its origin. Quicker than cast().
  bool is_blocked(const Vec3& origin, const Vec3& direction, float near = 0) const;

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
};

}  // namespace vrecon
