#include <algorithm>
#include <set>
#include <vrecon/depth/confidence.hpp>
#include <vrecon/geometry/cleanup.hpp>
#include <vrecon/geometry/field_sampling.hpp>
#include <vrecon/geometry/marching_cubes.hpp>
#include <vrecon/metrics/comparison.hpp>

#include "geometry/triangle_tree.hpp"
#include "support/scenes.hpp"

namespace vrecon::test {

TEST_CASE("Any values give a closed, manifold, outward mesh without coincident vertices") {
  Random random(GENERATE(1U, 2U, 3U));
  VoxelGrid grid;
  grid.reset(0.01f, 1);
  for (int i = 0; i < 12; ++i) {
    const int block = grid.add(Vec3i{random.below(3) - 1, random.below(3) - 1, random.below(3) - 1});
    for (float& value : grid[block]) value = random.chance(0.1f) ? 0 : random.uniform(-1, 0.9f);
  }
  const Mesh mesh = marching_cubes(grid);
  REQUIRE(count_open_edges(mesh) == 0);
  CHECK(has_single_fans(mesh));
  CHECK(volume_m3(mesh) > 0);
  std::set<std::array<float, 3>> places;
  for (const Vec3& p : mesh.vertices) places.insert({p.x(), p.y(), p.z()});
  CHECK(places.size() == mesh.vertices.size());
}

TEST_CASE("A sphere has its area and volume at any voxel size") {
  const float voxel_m = GENERATE(0.002f, 0.005f, 0.008f, 0.015f);
  const Mesh mesh = mesh_of({ball({1.013f, -2, 0.3f}, 0.15f)}, voxel_m);
  CHECK(count_open_edges(mesh) == 0);
  CHECK(std::abs(area_m2(mesh) / (4 * kPi * square(0.15f)) - 1) < 0.01);
  CHECK(std::abs(volume_m3(mesh) / (4 * kPi * 0.15f * square(0.15f) / 3) - 1) < 0.01);
}

TEST_CASE("Coarse to fine gives the mesh of a full evaluation, thin parts too, from few points") {
  Shape shape = doll();
  shape.push_back({{0.3f, 0, 0.08f}, {0.35f, 0.21f, 0.19f}, 0.005f});
  const Field field = field_of(shape);
  VoxelGrid grid;
  const std::int64_t evaluations = sample_field(field, 0.005f, grid);
  const Mesh mesh = marching_cubes(grid);
  for (int b = 1; b < grid.size(); ++b) {
    for (int i = 0; i < kBlockVoxels; ++i) grid[b][i] = distance_m(shape, grid.position_m(b, i));
  }
  const Mesh full = marching_cubes(grid);
  CHECK(full.vertices == mesh.vertices);
  CHECK(evaluations < 2 * std::ssize(mesh.vertices));

  CHECK(double(sample_field(field, 0.005f, grid, Precision::kApproximate)) < 0.8 * double(evaluations));
  const Mesh approximate = marching_cubes(grid);
  const TriangleTree tree(approximate);
  CHECK(std::ranges::all_of(full.vertices, [&](const Vec3& p) { return tree.closest(p).distance_m < 0.002f; }));
  CHECK(compare(approximate, full, {.samples = 10000}).chamfer_mm < 0.04);
  CHECK(count_parts(approximate) == count_parts(full));
}

TEST_CASE("Specks, cavities and phantoms go; a small ball stays") {
  const Shape kept = {ball(Vec3::Zero(), 0.1f), ball({0.25f, 0, 0}, 0.025f)};
  Mesh mesh = mesh_of(kept), cavity = mesh_of({ball(Vec3::Zero(), 0.095f)});
  const Rig rig = ring(3);
  const std::vector<DepthMap> maps = prepare(record(mesh, rig), rig);
  for (Vec3i& face : cavity.faces) std::swap(face[0], face[1]);
  append(mesh, cavity);
  append(mesh, mesh_of({ball({0, 0, 0.11f}, 0.006f), ball({0, 0.3f, 0}, 0.05f)}));
  REQUIRE(count_parts(mesh) == 5);
  DeviceMesh device_mesh(mesh);
  CHECK(count_parts(remove_specks(device_mesh).download()) == 3);  // Without confidence, the phantom stays.
  device_mesh.confidence = compute_confidence(device_mesh, maps);
  mesh = remove_specks(device_mesh).download();
  CHECK(count_parts(mesh) == 2);
  CHECK(mean_error_m(kept, mesh.vertices) < 0.0002f);
}

TEST_CASE("Confidence is 1 on the side that a camera measured, and 0 behind") {
  DeviceMesh mesh(mesh_of({ball(Vec3::Zero(), 0.15f)}));
  mesh.confidence = compute_confidence(mesh, prepare(record(mesh.download(), ring(1), 0.001f), ring(1)));
  int wrong = 0;
  for (int v = 0; v < mesh.vertices.size(); ++v) {
    wrong += int(mesh.vertices[v].z() > 0.07f && mesh.confidence[v] != 1);
    wrong += int(mesh.vertices[v].z() < -0.04f && mesh.confidence[v] != 0);
  }
  CHECK(wrong == 0);
}

TEST_CASE("The field of any function is closed at its box, and a NaN is named") {
  const auto height_above = [](float level_m) {
    return [level_m](std::span<const Vec3> points_m, std::span<float> distances_m) {
      std::ranges::transform(points_m, distances_m.begin(), [&](const Vec3& p) { return p.y() - level_m; });
    };
  };
  const Box box_m(Vec3::Constant(-0.101f), Vec3::Constant(0.101f));
  VoxelGrid grid = sample_field(make_field(height_above(0.021f), box_m), 0.004f);
  const Mesh mesh = marching_cubes(grid);
  CHECK(count_open_edges(mesh) == 0);
  CHECK(std::abs(bounds(mesh).max().y() - 0.021f) < 1e-5f);
  CHECK(std::abs(volume_m3(mesh) / (0.202 * 0.202 * 0.122) - 1) < 0.04);
  CHECK_THROWS_WITH(sample_field(make_field(height_above(NAN), box_m), 0.004f), ContainsSubstring("gave NaN"));
}

TEST_CASE("Smoothing takes out roughness without shrinking") {
  const Shape shape = {ball(Vec3::Zero(), 0.05f)};
  Mesh mesh = mesh_of(shape);
  Random random(6);
  for (Vec3& p : mesh.vertices) p += random.normal(0.001f) * p.normalized();
  const double volume = volume_m3(mesh), error_m = mean_error_m(shape, mesh.vertices);
  mesh = smooth(mesh);
  CHECK(mean_error_m(shape, mesh.vertices) < 0.55 * error_m);
  CHECK(std::abs(volume_m3(mesh) / volume - 1) < 0.005);
}

}  // namespace vrecon::test
