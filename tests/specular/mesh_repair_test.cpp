
#include "geometry/solid.hpp"
#include "specular/meshing/meshing.hpp"
#include "specular/refinement/surface_fit.hpp"
#include "specular/refinement/vertex_targets.hpp"
#include "specular/rendering/mirror.hpp"
#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

using namespace specular;

/// Meshes a shape whose sizes are in scene units, of which an object has some tens.
Mesh solid_of(const Shape& shape, float voxel) {
  return mesh_solid({Vec3::Constant(-60), Vec3::Constant(60)}, voxel,
                    [&](std::span<const Vec3> points, float /*reach*/, std::span<float> distances) {
                      for (std::size_t i = 0; i < points.size(); ++i) distances[i] = distance_m(shape, points[i]);
                    });
}

}  // namespace

TEST_CASE("Remeshing and subdividing keep a sphere closed and round") {
  const Shape sphere = {ball({0.3f, 0.2f, 0.1f}, 40)};
  const Mesh even = remesh(solid_of(sphere, 2), 4, 3), finer = subdivide(even);
  for (const Vec3i& face : even.faces) {
    const float length = (even.vertices[face[0]] - even.vertices[face[1]]).norm();
    CHECK((length > 2 && length < 6));
  }
  CHECK(finer.faces.size() == 4 * even.faces.size());
  CHECK(count_open_edges(finer) == 0);
  CHECK(count_parts(finer) == 1);
  CHECK(find_self_intersections(finer).empty());
  CHECK(mean_error_m(sphere, finer.vertices) < mean_error_m(sphere, even.vertices) + 0.005f);
  CHECK(mean_error_m(sphere, even.vertices) < 0.05f);
}

TEST_CASE("Untangling joins parts that overlap, and smooths out a fold") {
  const Shape pair = {ball({-12.2f, 0, 0}, 20), ball({12.1f, 1, 0}, 20)};
  Mesh mesh = solid_of({pair[0]}, 2);
  if (GENERATE(false, true)) {
    append(mesh, solid_of({pair[1]}, 2));
  } else {
    mesh = remesh(solid_of(pair, 2), 3, 2);
    const Vec3i face = mesh.faces[100];
    mesh.vertices[face[0]] +=
        2.5f * (mesh.vertices[face[1]] - mesh.vertices[face[0]]) - 0.3f * mesh.area_vector(face).normalized();
  }
  REQUIRE(!find_self_intersections(mesh).empty());
  untangle(mesh, 3);
  CHECK(find_self_intersections(mesh).empty());
  CHECK(count_open_edges(mesh) == 0);
  CHECK(count_parts(mesh) == 1);
  CHECK(mean_error_m(pair, mesh.vertices) < 0.1f);
}

TEST_CASE("The fit finds a shape from its normals, though some are wrong") {
  const Vec3 radii(44, 40, 36);
  Mesh mesh = remesh(solid_of({ball({0.1f, 0.2f, 0.3f}, 40)}, 2), 4, 2);
  Random random(1);
  SurfaceFit fit(mesh);
  for (int round = 0; round < 4; ++round) {
    std::vector<VertexTarget> targets;
    for (const Vec3& p : mesh.vertices) {
      const Vec3 noise = random.chance(0.1f) ? random.normal3(0.3f) : Vec3::Zero();
      const Vec3 ellipsoid_normal = p.cwiseQuotient(radii.cwiseAbs2()).normalized();
      targets.push_back({.normal = (ellipsoid_normal + noise).normalized(), .normal_weight = 1});
    }
    fit_targets(fit, mesh, targets, {}, {.bending = 1, .damping = 0.001f});
    fit.apply(10);
  }
  CHECK((bounds(mesh).sizes() / 2 - radii).norm() < 0.6f);
}

TEST_CASE("A path's differentials match finite differences, through two reflections") {
  const Mesh mesh = remesh(solid_of({ball({-25, 0, 0}, 20), ball({25, 0, 0}, 20)}, 1), 1.5f, 2);
  const Mirror mirror(mesh);
  const auto trace = [&](float shift) {
    LightPath path{.origin = {-10.8f + shift, 0, 100}, .direction = -Vec3::UnitZ()};
    path.origin_jacobian.col(0) = Vec3::UnitX();
    REQUIRE((mirror.trace(path, 3) && path.bounces == 2));
    return path;
  };
  const Vec3 central_difference = (trace(0.1f).direction - trace(-0.1f).direction) / 0.2f;
  CHECK(central_difference.isApprox(trace(0).direction_jacobian.col(0), 0.2f));
}

TEST_CASE("A face without area does not spoil the fit of the others") {
  Mesh mesh = mesh_of({ball(Vec3::Zero(), 0.05f)}, 0.01f);
  for (Vec3& vertex : mesh.vertices) vertex *= 300;
  mesh.vertices[mesh.faces[0][0]] = mesh.vertices[mesh.faces[0][1]];
  SurfaceFit fit(mesh);
  const std::vector<FaceEnergy> outward(mesh.faces.size(),
                                        {.hessian = Vec3::UnitX().asDiagonal(), .rhs = Vec3::UnitX()});
  fit.solve(outward, {}, {.bending = 10, .damping = 0.01f});
  CHECK(std::abs(fit.move(int(mesh.vertices.size()) - 1) - 1) < 0.3f);
}

}  // namespace vrecon::test
