#pragma once

#include <limits>
#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// Finds the point of a mesh that is closest to a given point.
class TriangleTree {
 public:
  struct Closest {
    int face = -1;  ///< -1 if nothing is within reach.
    float distance_m = 0;
    Vec3 point_m = Vec3::Zero();
  };

  explicit TriangleTree(const Mesh& mesh);
  Closest closest(const Vec3& point_m, float reach_m = std::numeric_limits<float>::infinity()) const;

 private:
  struct Triangle {
    Vec3 a, b, c;
    int face;
  };
  struct Node {
    Box box;
    int first = 0;  ///< A leaf's first triangle; otherwise the first of two children.
    int count = 0;  ///< 0 unless it is a leaf.
  };

  std::vector<Triangle> triangles_;
  std::vector<Node> nodes_;
};

Vec3 closest_on_triangle(const Vec3& point, const Vec3& a, const Vec3& b, const Vec3& c);

}  // namespace vrecon
