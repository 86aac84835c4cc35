#include "geometry/solid.hpp"

#include <algorithm>
#include <vrecon/core/image.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/geometry/marching_cubes.hpp>

#include "geometry/half_edges.hpp"
#include "geometry/triangle_tree.hpp"

namespace vrecon {
namespace {

/// Tells inside from outside by the winding number. It records where a mesh crosses each column of voxels along z, and
/// in which direction.
class Crossings {
 public:
  Crossings(const Mesh& mesh, const Box& box, float voxel) : voxel_(voxel), first_(floor_int(box.min() / voxel)) {
    const Vec3i size = floor_int(box.max() / voxel) - first_ + Vec3i::Constant(2);
    columns_ = {size.x(), size.y()};

    // A tiny shift, in voxels, keeps the columns off the edges of a mesh that was itself made on a grid.
    const Eigen::Vector3d nudge(1.7e-5, 2.9e-5, 0);
    for (const Vec3i& face : mesh.faces) {
      Eigen::Matrix3d corners;
      for (int i = 0; i < 3; ++i) {
        corners.col(i) = mesh.vertices[face[i]].cast<double>() / voxel - first_.cast<double>() + nudge;
      }
      add(corners);
    }
  }

  /// Returns whether the winding number is positive, along the column that is nearest to the point.
  bool is_inside(const Vec3& point) const {
    const Vec3 at = point / voxel_ - first_.cast<float>();
    if (!columns_.contains(round_int(at.x()), round_int(at.y()))) return false;
    int winding = 0;
    for (const Crossing& crossing : columns_(round_int(at.x()), round_int(at.y()))) {
      if (crossing.z > at.z()) winding += crossing.direction;
    }
    return winding > 0;
  }

 private:
  struct Crossing {
    float z;
    int direction;  ///< 1 where the column leaves the solid toward +z, and -1 where it enters.
  };

  /// Records the crossings of one triangle, whose corners are the matrix's columns, in voxels.
  void add(const Eigen::Matrix3d& corners) {
    const Eigen::Vector3d low = corners.rowwise().minCoeff(), high = corners.rowwise().maxCoeff();
    for (int y = int(std::ceil(low.y())); y <= int(high.y()); ++y) {
      for (int x = int(std::ceil(low.x())); x <= int(high.x()); ++x) {
        // The column's barycentric weights, not normalised. It meets the triangle if all have one sign.
        const Eigen::Vector3d weights =
            (corners.row(0).array() - x).matrix().cross((corners.row(1).array() - y).matrix());
        if (weights.minCoeff() > 0 || weights.maxCoeff() < 0) {
          const auto z = float(corners.row(2).dot(weights) / weights.sum());
          columns_(x, y).push_back({.z = z, .direction = weights[0] > 0 ? 1 : -1});
        }
      }
    }
  }

  float voxel_;
  Vec3i first_;  ///< The grid's lowest voxel.
  Image<std::vector<Crossing>> columns_;
};

}  // namespace

Mesh mesh_solid(const Box& box, float voxel, const BoundedDistanceFunction& distance) {
  const float block = voxel * kBlockSide;
  const float reach = 1.5f * voxel;  // Distances are truncated here, beyond the far end of any crossed edge.

  // The way from a block's middle to its farthest voxel, and on to that voxel's neighbour. If the middle is further
  // from the surface, the whole block lies on one side of it.
  const float block_reach = 8.5f * voxel;
  const Vec3i first = floor_int(box.min() / block), size = floor_int(box.max() / block) - first + Vec3i::Ones();
  const auto place_of = [&](std::int64_t i) -> Vec3i {
    return first + Vec3i(int(i % size.x()), int(i / size.x() % size.y()), int(i / size.x() / size.y()));
  };
  std::vector<float> at_middles(size.prod());
  parallel_for(size.prod(), [&](std::int64_t i) {
    const Vec3 middle = block * (place_of(i).cast<float>() + Vec3::Constant(0.5f));
    distance({&middle, 1}, block_reach, {&at_middles[i], 1});
  });

  // Blocks far outside are left out, blocks deep inside get a constant, and only the others are evaluated.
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
      // A distance of exactly 0 would lose its sign.
      const float distance = closest.face < 0 ? reach : std::max(closest.distance_m, 1e-6f * voxel);
      distances[i] = crossings.is_inside(points[i]) ? -distance : distance;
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
