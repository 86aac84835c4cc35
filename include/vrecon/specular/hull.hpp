#pragma once

#include <vrecon/specular/table.hpp>

/// @file
/// The visual hull: the solid that lies inside every mask, and above the table if there is one. Link vrecon::specular.
namespace vrecon::specular {

struct HullOptions {
  float rough_voxels_per_radius = 40;  ///< Of carve_hull(), along Views::radius.
  /// Equilateral triangles of Hull::edge_length would have this many vertices, unless the photos' pixels are too coarse
  /// for that. The default method ends with about five times as many.
  int vertex_budget = 22000;
  float min_edge_length = 3;  ///< In scene units, and so about in pixels.
  int remeshing_passes = 2;   ///< Each makes the triangles more even, and smooths the hull a little.
  /// The masks are refused if the hull fills less than this share of most of them.
  float min_share_covered = 0.85f;

  Settings settings() {
    return {{"rough_voxels_per_radius", &rough_voxels_per_radius, 10, 200},
            {"vertex_budget", &vertex_budget, 500, 500000},
            {"min_edge_length", &min_edge_length, 1, 20},
            {"remeshing_passes", &remeshing_passes, 1, 10},
            {"min_share_covered", &min_share_covered, 0, 1}};
  }
};

struct Hull {
  Mesh mesh;
  float edge_length = 0;  ///< The length that suits this object and these photos, which the later stages start from.
};

/// Returns a rough hull, which is enough to find the table. Throws an Error that names the likeliest photo if the hull
/// leaves much of many masks empty, since a mask or a pose is then wrong.
Hull carve_hull(const Views& views, const HullOptions& options = {});

/// Carves the hull anew, with even triangles whose edges are `edge_factor` times Hull::edge_length long. For the
/// refinement to start from, that factor is starting_edge_factor().
Hull remesh_hull(const Views& views, const Hull& rough, const std::optional<Table>& table, float edge_factor,
                 const HullOptions& options = {});

/// Carves it finely, for when the hull itself is the result. Its confidence is 0.
Hull fine_hull(const Views& views, const Hull& rough, const std::optional<Table>& table = {});

/// The last stage: returns a mesh as Views::to_world() does, and without self-intersections. `edge_length` is the
/// hull's.
Mesh finish_mesh(const Views& views, Mesh mesh, float edge_length);

}  // namespace vrecon::specular
