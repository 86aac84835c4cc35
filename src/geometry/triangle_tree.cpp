#include "geometry/triangle_tree.hpp"

#include <algorithm>
#include <cmath>

namespace vrecon {
namespace {

constexpr int kMaxLeafTriangles = 4;
constexpr int kMaxStackDepth = 64;  ///< The tree is balanced, so no mesh comes near this depth.

Vec3 closest_on_segment(const Vec3& point, const Vec3& a, const Vec3& b) {
  const Vec3 along = b - a;
  return a + along * clamp((point - a).dot(along) / (along.squaredNorm() + 1e-30f), 0, 1);
}

float squared_distance(const Box& box, const Vec3& point) {
  return (box.min() - point).cwiseMax(point - box.max()).cwiseMax(0.0f).squaredNorm();
}

}  // namespace

Vec3 closest_on_triangle(const Vec3& point, const Vec3& a, const Vec3& b, const Vec3& c) {
  // If the point lies over the face, its projection is the answer. Otherwise an edge that it lies outside of has it.
  const Vec3 normal = (b - a).cross(c - a);
  const float normal2 = normal.squaredNorm();
  const std::array<const Vec3*, 4> ring = {&a, &b, &c, &a};
  Vec3 best = a;
  float best2 = std::numeric_limits<float>::infinity();
  bool over_face = true;
  for (int i = 0; i < 3; ++i) {
    if (normal2 > 0 && (*ring[i + 1] - *ring[i]).cross(point - *ring[i]).dot(normal) > 0) continue;
    over_face = false;
    const Vec3 candidate = closest_on_segment(point, *ring[i], *ring[i + 1]);
    if (const float distance2 = (candidate - point).squaredNorm(); distance2 < best2) {
      best2 = distance2;
      best = candidate;
    }
  }
  return over_face ? Vec3(point - normal * ((point - a).dot(normal) / normal2)) : best;
}

TriangleTree::TriangleTree(const Mesh& mesh) {
  struct Item {
    Vec3 center;  ///< Three times the centroid, which sorts the same.
    int face;
  };
  std::vector<Item> items;
  items.reserve(mesh.faces.size());
  for (const Vec3i& f : mesh.faces) {
    items.push_back({mesh.vertices[f[0]] + mesh.vertices[f[1]] + mesh.vertices[f[2]], static_cast<int>(items.size())});
  }
  if (items.empty()) return;

  // Nodes are split from the root down, each at the median of its triangles along the axis on which they spread most.
  nodes_.push_back({.first = 0, .count = static_cast<int>(items.size())});
  for (std::size_t n = 0; n < nodes_.size(); ++n) {
    const int first = nodes_[n].first, count = nodes_[n].count, half = count / 2;
    if (count <= kMaxLeafTriangles) continue;
    const auto begin = items.begin() + first;
    Box centers;
    for (int i = 0; i < count; ++i) centers.extend(begin[i].center);
    int axis = 0;
    centers.sizes().maxCoeff(&axis);
    std::nth_element(begin, begin + half, begin + count,
                     [&](const Item& a, const Item& b) { return a.center[axis] < b.center[axis]; });
    nodes_[n] = {.first = static_cast<int>(nodes_.size()), .count = 0};
    nodes_.push_back({.first = first, .count = half});
    nodes_.push_back({.first = first + half, .count = count - half});
  }

  triangles_.reserve(items.size());
  for (const Item& item : items) {
    const Vec3i& f = mesh.faces[item.face];
    triangles_.push_back({mesh.vertices[f[0]], mesh.vertices[f[1]], mesh.vertices[f[2]], item.face});
  }
  // Children come after their parents, so going backward finds their boxes first.
  for (std::size_t n = nodes_.size(); n-- > 0;) {
    Node& node = nodes_[n];
    if (node.count == 0) node.box = nodes_[node.first].box.merged(nodes_[node.first + 1].box);
    for (int i = node.first; i < node.first + node.count; ++i)
      node.box.extend(triangles_[i].a).extend(triangles_[i].b).extend(triangles_[i].c);
  }
}

TriangleTree::Closest TriangleTree::closest(const Vec3& point_m, float reach_m) const {
  Closest best;
  float best2 = square(reach_m);
  struct Visit {
    int node;
    float distance2;
  };

  // The search is depth first. It takes the nearer child first, and skips boxes that cannot hold a closer point.
  std::array<Visit, kMaxStackDepth> stack;
  int depth = 0;
  if (!nodes_.empty()) stack[depth++] = {.node = 0, .distance2 = 0};
  while (depth > 0) {
    const Visit visit = stack[--depth];
    if (visit.distance2 >= best2) continue;
    const Node& node = nodes_[visit.node];
    if (node.count == 0) {
      Visit near{node.first, squared_distance(nodes_[node.first].box, point_m)};
      Visit far{node.first + 1, squared_distance(nodes_[node.first + 1].box, point_m)};
      if (far.distance2 < near.distance2) std::swap(near, far);
      stack[depth++] = far;
      stack[depth++] = near;
    }
    for (int i = node.first; i < node.first + node.count; ++i) {
      const Triangle& t = triangles_[i];
      const Vec3 candidate = closest_on_triangle(point_m, t.a, t.b, t.c);
      if (const float distance2 = (candidate - point_m).squaredNorm(); distance2 < best2) {
        best2 = distance2;
        best.face = t.face;
        best.point_m = candidate;
      }
    }
  }
  best.distance_m = std::sqrt(best2);
  return best;
}

}  // namespace vrecon
