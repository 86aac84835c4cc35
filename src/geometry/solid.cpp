#include "geometry/solid.hpp"

#include <algorithm>
#include <vrecon/core/image.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/geometry/marching_cubes.hpp>

#include "geometry/connected_parts.hpp"
#include "geometry/triangle_tree.hpp"

namespace vrecon {
namespace {

/// Where a mesh crosses the lines along z through a grid of voxels.
class Crossings {
 public:
  Crossings(const Mesh& mesh, const Box& box, float voxel) : voxel_(voxel), first_(floor_int(box.min() / voxel)) {
    const Vec3i size = floor_int(box.max() / voxel) - first_ + Vec3i::Constant(2);
    lines_ = {size.x(), size.y()};
    for (const Vec3i& face : mesh.faces) {
      Eigen::Matrix3d corners;
      // The nudge keeps lines off the edges of a mesh that was itself made on a grid.
      for (int i = 0; i < 3; ++i)
        corners.col(i) =
            mesh.vertices[face[i]].cast<double>() / voxel - first_.cast<double>() + Eigen::Vector3d(1.7e-5, 2.9e-5, 0);
      add(corners);
    }
  }

  bool is_inside(const Vec3& point) const {
    const Vec3 at = point / voxel_ - first_.cast<float>();
    if (!lines_.contains(round_int(at.x()), round_int(at.y()))) return false;
    int winding = 0;
    for (const auto& [z, turn] : lines_(round_int(at.x()), round_int(at.y()))) winding += z > at.z() ? turn : 0;
    return winding > 0;
  }

 private:
  void add(const Eigen::Matrix3d& corners) {
    const Eigen::Vector3d low = corners.rowwise().minCoeff(), high = corners.rowwise().maxCoeff();
    for (int y = int(std::ceil(low.y())); y <= int(high.y()); ++y) {
      for (int x = int(std::ceil(low.x())); x <= int(high.x()); ++x) {
        const Eigen::Vector3d weights =
            (corners.row(0).array() - x).matrix().cross((corners.row(1).array() - y).matrix());
        if (weights.minCoeff() > 0 || weights.maxCoeff() < 0) {
          lines_(x, y).emplace_back(float(corners.row(2).dot(weights) / weights.sum()), weights[0] > 0 ? 1 : -1);
        }
      }
    }
  }

  float voxel_;
  Vec3i first_;
  Image<std::vector<std::pair<float, int>>> lines_;
};

}  // namespace

Mesh mesh_solid(const Box& box, float voxel, const DistanceFunction& distance) {
  // From a block's middle voxel to its farthest, and on to that one's neighbour.
  const float block = voxel * kBlockSide, block_reach = 8.5f * voxel, reach = 1.5f * voxel;
  const Vec3i first = floor_int(box.min() / block), size = floor_int(box.max() / block) - first + Vec3i::Ones();
  const auto place_of = [&](std::int64_t i) -> Vec3i {
    return first + Vec3i(int(i % size.x()), int(i / size.x() % size.y()), int(i / size.x() / size.y()));
  };
  std::vector<float> at_middles(size.prod());
  parallel_for(size.prod(), [&](std::int64_t i) {
    const Vec3 middle = block * (place_of(i).cast<float>() + Vec3::Constant(0.5f));
    distance({&middle, 1}, block_reach, {&at_middles[i], 1});
  });

  VoxelGrid grid;
  grid.reset(voxel, reach);
  std::vector<bool> near_surface = {false};
  for (std::int64_t i = 0; i < size.prod(); ++i) {
    if (at_middles[i] >= block_reach) continue;
    grid.add(place_of(i));
    near_surface.push_back(at_middles[i] > -block_reach);
  }
  parallel_for(grid.size(), [&](std::int64_t b) {
    if (b > 0) std::ranges::fill(grid[b], -reach);
    if (!near_surface[b]) return;
    std::array<Vec3, kBlockVoxels> points;
    for (int i = 0; i < kBlockVoxels; ++i) points[i] = grid.position_m(b, i);
    distance(points, reach, grid[b]);
    for (float& value : grid[b]) value = clamp(value, -reach, reach);
  });
  return marching_cubes(grid);
}

Mesh resample_solid(const Mesh& mesh, float voxel) {
  const Box box = bounds(mesh);
  const Crossings crossings(mesh, box, voxel);
  const TriangleTree tree(mesh);
  return mesh_solid(box, voxel, [&](std::span<const Vec3> points, float reach, std::span<float> distances) {
    for (std::size_t i = 0; i < points.size(); ++i) {
      const TriangleTree::Closest closest = tree.closest(points[i], reach);
      distances[i] = (crossings.is_inside(points[i]) ? -1.0f : 1.0f) *
                     (closest.face < 0 ? reach : std::max(closest.distance_m, 1e-6f * voxel));
    }
  });
}

Mesh large_parts(const Mesh& mesh, float least_share) {
  DisjointSets parts = connected_parts(mesh);
  std::vector<double> volumes(mesh.vertices.size());
  for (const Vec3i& face : mesh.faces) {
    const int part = parts.find(face[0]);
    volumes[part] += mesh.area_vector(face).dot(mesh.vertices[face[0]] - mesh.vertices[part]) / 3;
  }
  const double least = least_share * volume_m3(mesh);
  std::vector<std::uint8_t> keep(mesh.faces.size());
  std::ranges::transform(mesh.faces, keep.begin(),
                         [&](const Vec3i& face) { return volumes[parts.find(face[0])] > least; });
  return select_faces(mesh, keep);
}

}  // namespace vrecon
