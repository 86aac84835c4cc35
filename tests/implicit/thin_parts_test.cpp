#include <vrecon/geometry/field_sampling.hpp>
#include <vrecon/geometry/marching_cubes.hpp>
#include <vrecon/implicit/thin_parts.hpp>

#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

/// Returns the doll with a finger of 16 mm that points up and outward from its hand.
Shape pointing_doll() {
  Shape shape = doll();
  shape.push_back({{0.3f, 0, 0.08f}, {0.33f, 0.12f, 0.08f}, 0.008f});
  return shape;
}

}  // namespace

TEST_CASE("A finger that the field lacks comes back from the masks, though its depth is poor") {
  const Rig rig = ring(GENERATE(1, 3));
  const std::vector<DepthMap> maps = prepare(record(mesh_of(pointing_doll(), 0.003f), rig, 0.004f), rig);
  VoxelGrid grid = add_balls(sample_field(field_of(doll()), 0.004f), find_lost_thin_parts(maps, field_of(doll())));
  CHECK(find_lost_thin_parts(maps, field_of(doll()), {.max_width_m = 0.005f}).empty());
  CHECK(find_lost_thin_parts(maps, field_of(doll()), {.least_lost_balls = 1000}).empty());
  const Mesh mesh = marching_cubes(grid);

  std::vector<Vec3> finger_m;
  std::ranges::copy_if(mesh.vertices, std::back_inserter(finger_m),
                       [](const Vec3& p) { return distance_m(doll(), p) > 0.002f; });
  CHECK(std::ranges::max(finger_m, {}, [](const Vec3& p) { return p.y(); }).y() > 0.115f);
  CHECK(mean_error_m(pointing_doll(), finger_m) < 0.0025f);
  CHECK(count_parts(mesh) == 1);
  CHECK(count_open_edges(mesh) == 0);
}

TEST_CASE("No thin part is added that the field has, or that hangs in the air") {
  const Rig rig = ring(3);
  const auto lost_of = [&](const Shape& seen, const Shape& inferred) {
    return find_lost_thin_parts(prepare(record(mesh_of(seen, 0.003f), rig, 0.001f), rig), field_of(inferred));
  };
  CHECK(lost_of(pointing_doll(), pointing_doll()).empty());
  Shape with_wire = doll();
  with_wire.push_back({{-0.3f, -0.1f, 0}, {-0.3f, 0.1f, 0}, 0.008f});
  CHECK(lost_of(with_wire, doll()).empty());
}

}  // namespace vrecon::test
