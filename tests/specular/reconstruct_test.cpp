#include "core/statistics.hpp"
#include "geometry/solid.hpp"
#include "rays/ray_scene.hpp"
#include "specular/meshing/meshing.hpp"
#include "specular/silhouettes/frontier.hpp"
#include "support/shoot.hpp"
#include "synth/distance_functions.hpp"

namespace vrecon::test {

using namespace specular;

TEST_CASE("A mirror sphere's normals are recovered") {
  const Shoot shoot(small(), sphere());
  const Method method = GENERATE(Method::kDefault, Method::kPaper);
  const Mesh mesh = shoot.run(method).mesh;
  const std::vector<Vec3> normals = vertex_normals(mesh);
  float error_deg = 0;
  for (std::size_t v = 0; v < normals.size(); ++v) {
    error_deg += (normals[v] - mesh.vertices[v].normalized()).norm() * 180 / kPi / float(normals.size());
  }
  CHECK(error_deg < (method == Method::kDefault ? 0.5f : 2.5f));
  CHECK(std::ranges::min(mesh.confidence) >= 0);
  if (method == Method::kPaper) return;
  CHECK(std::ranges::count_if(mesh.confidence, [](float c) { return c > 0.8f && c <= 1; }) >
        0.9 * double(normals.size()));
}

TEST_CASE("Dents that no silhouette shows are recovered, in a closed mesh that does not cut itself") {
  const Shoot shoot;
  const Method method = GENERATE(Method::kDefault, Method::kPaper, Method::kHull);
  const Mesh mesh = shoot.run(method).mesh;
  CHECK(count_open_edges(mesh) == 0);
  CHECK(volume_m3(mesh) > 0);
  CHECK(find_self_intersections(mesh).empty());
  const auto hit = RayScene(mesh).cast({0.2f, 0, 0}, -Vec3::UnitX());
  const float above_floor_m = 0.125f - (hit ? hit->distance : 0);
  if (method == Method::kHull) {
    CHECK(above_floor_m > 0.007f);
  } else {
    CHECK(std::abs(above_floor_m) < (method == Method::kDefault ? 0.0005f : 0.003f));
    CHECK(shoot.score(mesh).chamfer_mm < (method == Method::kDefault ? 0.2 : 0.8));
  }
}

TEST_CASE("The variants after Oxholm and Nishino carve into a dent, and end in a closed mesh") {
  const Shoot shoot;
  std::vector<float> floors_m;
  const auto record_floor = [&](const Mesh& mesh) {
    const auto hit = RayScene(mesh).cast({0.2f, 0, 0}, -Vec3::UnitX());
    floors_m.push_back(hit ? 0.2f - hit->distance : 1);
  };
  const Method method = GENERATE(Method::kOxholm1, Method::kOxholm2, Method::kOxholm3);
  const Mesh mesh = reconstruct(shoot.photos, shoot.panorama, {.method = method, .on_iteration = record_floor}).mesh;
  REQUIRE(floors_m.size() == 6);
  CHECK(floors_m[2] < floors_m[0] - 0.001f);
  CHECK(count_open_edges(mesh) == 0);
  CHECK(find_self_intersections(mesh).empty());
}

TEST_CASE("The result does not depend on the world's scale or origin") {
  Shoot shoot;
  const Mesh expected = shoot.run().mesh;
  const auto [scale, shift] = GENERATE(std::pair{1e-3, 0.01}, std::pair{500.0, 4e8});
  for (Photo& photo : shoot.photos) {
    photo.camera.world_from_camera.translation() = scale * photo.camera.world_from_camera.translation().array() + shift;
  }
  Result result = shoot.run();
  for (Vec3& p : result.mesh.vertices) p = (((p.cast<double>() + result.origin).array() - shift) / scale).cast<float>();
  CHECK(compare(result.mesh, expected, {.samples = 5000}).chamfer_mm < 0.05);
}

TEST_CASE("The panorama's rotation and distance, the tint and the masks' margin are found") {
  MirrorStudioOptions options = small();
  options.phone = true;
  options.tint = {0.9f, 0.7f, 0.4f};
  options.loose_px = 2;
  options.walls_m = 2;
  Shoot shoot(options);
  if (GENERATE(false, true)) {
    for (int y = 0; y < shoot.panorama.height; ++y)
      std::ranges::reverse(std::span(&shoot.panorama(0, y), shoot.panorama.width));
    shoot.panorama_from_world.row(1) *= -1;
  }
  const Result result = shoot.run();
  const Lighting lighting = result.lighting.value_or(Lighting{});
  CHECK((lighting.panorama_from_world - shoot.panorama_from_world).norm() < 0.01f);
  CHECK(std::abs(lighting.panorama_distance.value_or(0) - 2.4) < 0.7);  // The room's corners are 3.5 m away.
  CHECK((lighting.tint - options.tint).norm() < 0.04f);
  CHECK(std::abs(result.mask_margin_px - 2) < 0.4f);
  CHECK(shoot.score(result.mesh).chamfer_mm < 0.4);
}

TEST_CASE("Masks that have grown unevenly neither shrink the object nor move the cameras") {
  Shoot shoot;
  Random random(1);
  for (Photo& photo : shoot.photos) {
    const Image<float> given = photo.coverage;
    for (int i = 0; i < std::ssize(given.pixels); ++i) {
      const int x = i % given.width + round_int(random.normal(1.5f)),
                y = i / given.width + round_int(random.normal(1.5f));
      if (given.pixels[i] > 0.5f && given.contains(x, y)) photo.coverage(x, y) = 1;
    }
  }
  const Result result = shoot.run();
  CHECK(result.pose_correction_deg == 0);
  CHECK(shoot.score(result.mesh).chamfer_mm < 0.25);
}

TEST_CASE("Reflections alone place the panorama when the backgrounds show something else") {
  MirrorStudioOptions options = small();
  options.phone = true;
  Shoot shoot(options);
  Random random(1);
  for (Photo& photo : shoot.photos) {
    for (Vec3& color : photo.background.color.pixels) color = Vec3::Constant(random.uniform(0.2f, 0.3f));
  }
  const Result result = shoot.run();
  CHECK((result.lighting.value_or(Lighting{}).panorama_from_world - shoot.panorama_from_world).norm() < 0.02f);
  CHECK(shoot.score(result.mesh).chamfer_mm < 0.3);
}

TEST_CASE("Frontier points lie on the object; wrong poses are mended, and right ones left alone") {
  MirrorStudioOptions options = small();
  options.pose_error_deg = GENERATE(0.0f, 0.4f);
  const Shoot shoot(options, sphere());
  const Views views = place_views(shoot.photos);
  CHECK((views.pose_correction_rad > 0) == (options.pose_error_deg > 0));
  const std::vector<FrontierPoint> points = find_frontier_points(views);
  REQUIRE(points.size() > 300);
  double error_m = 0;
  for (const FrontierPoint& frontier : points) {
    error_m += std::abs((frontier.point().cast<double>() * views.world_unit + views.world_origin).norm() - 0.1);
  }
  CHECK(error_m / double(points.size()) < 0.0006);
}

TEST_CASE("Masks that are too small do not stop the mesh from growing to the object") {
  MirrorStudioOptions options = small();
  options.loose_px = -1.5f;
  const Shoot shoot(options);
  const Result result = shoot.run();
  CHECK(std::abs(result.mask_margin_px + 1.5f) < 0.5f);
  CHECK(shoot.score(result.mesh).chamfer_mm < 0.6);
}

TEST_CASE("A pocket's flat floor is at its true depth, or else has a low confidence") {
  constexpr float kFloorM = 0.01f;
  const auto distances = [](std::span<const Vec3> points, float /*reach*/, std::span<float> values) {
    std::ranges::transform(points, values.begin(), [](const Vec3& p) {
      return std::max(box_distance(p, Vec3::Zero(), {0.08f, 0.08f, 0.03f}),
                      -box_distance(p, {0, 0, kFloorM + 0.05f}, Vec3::Constant(0.05f)));
    });
  };
  const Shoot shoot({.photos = 24, .width_px = 240},
                    mesh_solid(Box(Vec3::Constant(-0.1f), Vec3::Constant(0.1f)), 0.0019f, distances));
  const Mesh mesh = shoot.run().mesh;
  std::vector<float> floor_errors_m, floor_confidence, bottom_confidence;
  for (std::size_t v = 0; v < mesh.vertices.size(); ++v) {
    const Vec3& p = mesh.vertices[v];
    if (p.head<2>().cwiseAbs().maxCoeff() > 0.035f) continue;
    (p.z() > -0.02f ? floor_confidence : bottom_confidence).push_back(mesh.confidence[v]);
    if (p.z() > -0.02f) floor_errors_m.push_back(std::abs(p.z() - kFloorM));
  }
  REQUIRE(floor_confidence.size() > 100);
  if (quantile(floor_errors_m, 0.5f) > 0.002f) CHECK(quantile(floor_confidence, 0.5f) < 0.3f);
  // The block's bottom is flat too, but the outlines hold its edges.
  CHECK(quantile(bottom_confidence, 0.5f) > 0.7f);
}

}  // namespace vrecon::test
