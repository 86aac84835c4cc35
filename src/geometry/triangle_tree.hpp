#pragma once

#include <limits>
#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// A bounding volume hierarchy that finds the point of a mesh closest to a given point. It copies the triangles, so the
/// mesh need not outlive it.
class TriangleTree {
 public:
  struct Closest {
    int face = -1;  ///< -1 if nothing is within reach.
    float distance_m = 0;
    Vec3 point_m = Vec3::Zero();
  };

  explicit TriangleTree(const Mesh& mesh);

  /// Returns the closest point of the mesh that is nearer than `reach_m`. A short reach makes the search quicker.
  Closest closest(const Vec3& point_m, float reach_m = std::numeric_limits<float>::infinity()) const;

 private:
  struct Triangle {
    Vec3 a, b, c;
    int face;
  };
  struct Node {
    Box box;
    int first = 0;  ///< A leaf's first triangle, or the first of an inner node's two adjacent children.
    int count = 0;  ///< A leaf's number of triangles, or 0 for an inner node.
  };

  std::vector<Triangle> triangles_;
  std::vector<Node> nodes_;
};

/// Returns the point of the triangle abc that is closest to `point`. The triangle may be degenerate.
Vec3 closest_on_triangle(const Vec3& point, const Vec3& a, const Vec3& b, const Vec3& c);

}  // namespace vrecon
