#include <vrecon/metrics/comparison.hpp>

#include "geometry/triangle_tree.hpp"
#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

Mesh rectangle(float width_m, float z_m, float tilt_rad = 0) {
  const Vec3 far(width_m * std::cos(tilt_rad), 0, z_m + width_m * std::sin(tilt_rad));
  return {{{0, 0, z_m}, far, far + Vec3::UnitY(), {0, 1, z_m}}, {{0, 1, 2}, {0, 2, 3}}};
}

}  // namespace

TEST_CASE("The triangle tree finds what a full search finds") {
  const Mesh mesh = mesh_of(doll(), 0.02f);
  const TriangleTree tree(mesh);
  Random random(5);
  for (int i = 0; i < 100; ++i) {
    const Vec3 point = random.normal3(0.2f);
    float least = kFar;
    for (const Vec3i& f : mesh.faces) {
      const Vec3 near = closest_on_triangle(point, mesh.vertices[f[0]], mesh.vertices[f[1]], mesh.vertices[f[2]]);
      least = std::min(least, (near - point).norm());
    }
    CHECK(std::abs(tree.closest(point).distance_m - least) < 1e-6f);
    if (distance_m(doll(), point) > 0.01f) CHECK(std::abs(least - distance_m(doll(), point)) < 0.006f);
  }
}

TEST_CASE("Each figure has its known value on rectangles") {
  const Comparison parallel = compare(rectangle(1, 0.003f), rectangle(1, 0));
  CHECK(std::abs(parallel.p2s_mm - 3) < 1e-3);
  CHECK(std::abs(parallel.chamfer_mm - 3) < 1e-3);
  CHECK(parallel.fscore_5mm == 1);
  CHECK(compare(rectangle(1, 0.006f), rectangle(1, 0)).fscore_5mm == 0);

  const Comparison half = compare(rectangle(0.5f, 0), rectangle(1, 0));
  CHECK(half.p2s_mm < 1e-3);
  CHECK(std::abs(half.chamfer_mm - 62.5) < 1);
  CHECK(std::abs(half.fscore_5mm - 2 * 0.505 / 1.505) < 0.01);

  const Comparison tilted = compare(rectangle(1, 0, kPi / 6), rectangle(1, 0));
  CHECK(std::abs(tilted.normal_error_deg - 30) < 0.01);
  CHECK(std::abs(tilted.normal_consistency - std::sqrt(0.75)) < 1e-4);
}

TEST_CASE("From points to points, a mesh is half a sample's spacing from itself") {
  const Comparison self = compare(rectangle(1, 0), rectangle(1, 0), {.samples = 40000, .point_to_point = true});
  CHECK(std::abs(self.chamfer_mm - 2.5) < 0.25);
  CHECK_THROWS_AS(compare(rectangle(0, 0), rectangle(1, 0)), Error);
}

}  // namespace vrecon::test
