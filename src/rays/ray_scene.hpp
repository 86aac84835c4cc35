#pragma once

#include <memory>
#include <optional>
#include <vrecon/geometry/mesh.hpp>

struct RTCSceneTy;

namespace vrecon {

/// Casts rays at a mesh with Embree. It keeps its own copy of the mesh, and several threads may query it at once.
class RayScene {
 public:
  /// Where a ray first meets the mesh.
  struct Hit {
    float distance;  ///< How far along the ray it is, in multiples of the ray's direction.
    int face;
    Vec3 weights;  ///< The barycentric weights of the face's three vertices.
  };

  /// A scene that will be given few rays is built more quickly, and each ray then takes a little longer.
  enum class Lifetime : std::uint8_t { kLong, kShort };

  explicit RayScene(const Mesh& mesh, Lifetime lifetime = Lifetime::kLong);

  /// Returns the first hit of a ray, on either side of a face, or nothing if it misses the mesh.
  std::optional<Hit> cast(const Vec3& origin, const Vec3& direction) const;

  /// Returns whether the ray meets the mesh further than `near` from its origin. This is quicker than cast().
  bool is_blocked(const Vec3& origin, const Vec3& direction, float near = 0) const;

 private:
  std::unique_ptr<RTCSceneTy, void (*)(RTCSceneTy*)> scene_;
};

}  // namespace vrecon
