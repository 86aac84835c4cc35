#include <CGAL/Exact_predicates_inexact_constructions_kernel.h>
#include <CGAL/Polygon_mesh_processing/remesh.h>
#include <CGAL/Polygon_mesh_processing/self_intersections.h>
#include <CGAL/Spatial_sort_traits_adapter_3.h>
#include <CGAL/Surface_mesh.h>
#include <CGAL/hilbert_sort.h>

#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>

#include "specular/meshing/meshing.hpp"

namespace vrecon::specular {
namespace {

using Kernel = CGAL::Exact_predicates_inexact_constructions_kernel;
using Surface = CGAL::Surface_mesh<Kernel::Point_3>;
using Vertex = Surface::Vertex_index;
using Face = Surface::Face_index;

Surface to_surface(const Mesh& mesh) {
  Surface surface;
  for (const Vec3& p : mesh.vertices) surface.add_vertex({p.x(), p.y(), p.z()});
  for (const Vec3i& face : mesh.faces) {
    if (surface.add_face(Vertex(face[0]), Vertex(face[1]), Vertex(face[2])) == Surface::null_face()) {
      throw Error("the mesh is not manifold at vertex {}", face[0]);
    }
  }
  return surface;
}

/// Converts back from CGAL. Vertices and faces are ordered along a Hilbert curve, so that loops over the mesh find a
/// vertex's neighbours in the cache.
Mesh to_mesh(const Surface& surface) {
  std::vector<Vertex> order(surface.vertices().begin(), surface.vertices().end());
  CGAL::hilbert_sort(order.begin(), order.end(),
                     CGAL::Spatial_sort_traits_adapter_3<Kernel, decltype(surface.points())>(surface.points()));
  Mesh mesh;
  std::vector<int> new_index(surface.num_vertices());
  for (const Vertex vertex : order) {
    const Kernel::Point_3& p = surface.point(vertex);
    new_index[vertex] = int(mesh.vertices.size());
    mesh.vertices.emplace_back(float(p.x()), float(p.y()), float(p.z()));
  }
  for (const Face face : surface.faces()) {
    const auto half_edge = surface.halfedge(face);
    mesh.faces.emplace_back(new_index[surface.source(half_edge)], new_index[surface.target(half_edge)],
                            new_index[surface.target(surface.next(half_edge))]);
  }
  std::ranges::stable_sort(mesh.faces, {}, [](const Vec3i& face) { return face.minCoeff(); });
  return mesh;
}

}  // namespace

Mesh remesh(const Mesh& mesh, float edge_length, int passes) {
  Surface surface = to_surface(mesh);
  CGAL::Polygon_mesh_processing::isotropic_remeshing(surface.faces(), double(edge_length), surface,
                                                     CGAL::parameters::number_of_iterations(passes).do_project(false));
  return to_mesh(surface);
}

std::vector<int> find_self_intersections(const Mesh& mesh) {
  // The mesh is cut into slabs that are tested in parallel. Two faces that meet do so in a slab that both reach into.
  constexpr int kSlabs = 16;
  std::vector<Kernel::Point_3> points;
  points.reserve(mesh.vertices.size());
  for (const Vec3& p : mesh.vertices) points.emplace_back(p.x(), p.y(), p.z());
  const Box box = bounds(mesh);
  int axis = 0;
  const float length = box.sizes().maxCoeff(&axis);
  const auto slab_of = [&](int v) {
    return int(clamp(kSlabs * (mesh.vertices[v] - box.min())[axis] / length, 0, kSlabs - 1));
  };

  std::array<std::vector<int>, kSlabs> found;
  parallel_for(kSlabs, [&](std::int64_t slab) {
    std::vector<int> indices;
    std::vector<std::array<std::size_t, 3>> triangles;
    for (int f = 0; f < std::ssize(mesh.faces); ++f) {
      const Vec3i& face = mesh.faces[f];
      const Vec3i slabs = face.unaryExpr(slab_of);
      if (slab < slabs.minCoeff() || slab > slabs.maxCoeff()) continue;
      indices.push_back(f);
      triangles.push_back({std::size_t(face[0]), std::size_t(face[1]), std::size_t(face[2])});
    }
    std::vector<std::pair<std::size_t, std::size_t>> pairs;
    CGAL::Polygon_mesh_processing::triangle_soup_self_intersections(points, triangles, std::back_inserter(pairs));
    for (const auto& [first, second] : pairs) found[slab].insert(found[slab].end(), {indices[first], indices[second]});
  });
  std::vector<int> faces;
  for (const std::vector<int>& of_slab : found) faces.insert(faces.end(), of_slab.begin(), of_slab.end());
  std::ranges::sort(faces);
  faces.erase(std::ranges::unique(faces).begin(), faces.end());
  return faces;
}

}  // namespace vrecon::specular
