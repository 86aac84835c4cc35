// Tests of the public stages, each by itself.
#include <vrecon/specular/rendering.hpp>

#include "core/statistics.hpp"
#include "geometry/fibonacci.hpp"
#include "pipeline/specular/report.hpp"
#include "support/shoot.hpp"

namespace vrecon::test {
namespace {

using namespace specular;

constexpr float kSphereRadiusM = 0.1f;

Vec3 in_scene(const specular::Views& views, const Vec3& point_m) {
  return views.to_scene({.vertices = {point_m}}).vertices[0];
}

Model model_of(const Shoot& shoot, const specular::Views& views, const Mesh& mesh) {
  const auto [environment, response] = estimate_environment(views, mesh, {}, shoot.panorama);
  return {views, environment, fit_radiometry(views, mesh, environment, response)};
}

}  // namespace

TEST_CASE("A sphere's visual hull lies just outside it, and has as many vertices as its budget") {
  const Shoot shoot(small(), sphere());
  const specular::Views views = place_views(shoot.photos);
  for (const int budget : {1000, 3000}) {
    const Hull rough = carve_hull(views, {.vertex_budget = budget});
    const Mesh mesh = views.to_world(remesh_hull(views, rough, {}, /*edge_factor=*/1).mesh);
    CHECK(count_open_edges(mesh) == 0);
    CHECK(std::ssize(mesh.vertices) > budget);
    CHECK(std::ssize(mesh.vertices) < 3 * budget / 2);
    CHECK(std::ranges::all_of(mesh.vertices, [](const Vec3& p) { return std::abs(p.norm() - 0.1f) < 0.003f; }));
  }
  CHECK_THROWS_WITH(carve_hull(views, {.vertex_budget = 0}), ContainsSubstring("vertex_budget is 0"));
}

TEST_CASE("The table is found from the rough hull, unless the photos must agree perfectly") {
  MirrorStudioOptions options = small();
  options.table = true;
  const Shoot shoot(options, sphere());
  const specular::Views views = place_views(shoot.photos);
  const Mesh hull = carve_hull(views).mesh;
  const Table table = find_table(views, hull).value_or(Table(Vec3::UnitX(), 0, 1));
  CHECK((table.up() - Vec3::UnitZ()).norm() < 0.005f);
  CHECK(std::abs(table.height_of(in_scene(views, {0, 0, -kSphereRadiusM}))) * views.world_unit < 0.001);
  CHECK(!find_table(views, hull, {.max_mismatch = 0}));
}

TEST_CASE("A plain table is not found, and the hull then tapers on below it") {
  MirrorStudioOptions options = small();
  options.table = true;
  Shoot shoot(options, sphere());
  Random random(1);
  for (Photo& photo : shoot.photos) {
    for (Vec3& color : photo.background.color.pixels) color = Vec3::Constant(random.uniform(0.24f, 0.26f));
  }
  const specular::Views views = place_views(shoot.photos);
  const Mesh hull = carve_hull(views).mesh;
  CHECK(!find_table(views, hull));
  CHECK(bounds(views.to_world(hull)).min().z() < -kSphereRadiusM - 0.003f);
}

TEST_CASE("On a mirror sphere, the distribution of normals peaks at the true one, and less clearly off its surface") {
  constexpr int kPoints = 60;
  const Shoot shoot(small(), sphere());
  const specular::Views views = place_views(shoot.photos);
  const Mesh hull = remesh_hull(views, carve_hull(views), {}, starting_edge_factor()).mesh;
  const NormalDistribution distribution(model_of(shoot, views, hull), hull);

  std::vector<float> errors_deg;
  int clearer_on_surface = 0;
  for (int i = 0; i < kPoints; ++i) {
    const Vec3 truth = fibonacci_direction(i, kPoints);
    const auto [normals, log_densities] = distribution.at(in_scene(views, kSphereRadiusM * truth));
    const auto peak = std::ranges::max_element(log_densities);
    errors_deg.push_back((normals[peak - log_densities.begin()] - truth).norm() * 180 / kPi);
    const NormalDensities inside = distribution.at(in_scene(views, 0.8f * kSphereRadiusM * truth));
    clearer_on_surface += int(*peak > std::ranges::max(inside.log_densities));
  }
  CHECK(quantile(errors_deg, 0.5f) < 1.8f);  // The spacing of the candidates.
  CHECK(clearer_on_surface > 0.9 * kPoints);

  errors_deg.clear();
  const std::vector<VertexNormal> normals = distribution.vertex_normals();
  REQUIRE(normals.size() == hull.vertices.size());
  for (const Mesh world = views.to_world(hull); const Vec3& point : world.vertices)
    errors_deg.push_back((normals[errors_deg.size()].normal - point.normalized()).norm() * 180 / kPi);
  CHECK(quantile(errors_deg, 0.5f) < 1.8f);
}

TEST_CASE("With the true shape, the tint and the panorama's rotation are found, and a rendering is the photo") {
  MirrorStudioOptions options = small();
  options.tint = {0.9f, 0.7f, 0.4f};
  const Shoot shoot(options, sphere());
  const specular::Views views = place_views(shoot.photos);
  const Mesh truth = views.to_scene(shoot.truth);
  const Model model = model_of(shoot, views, truth);
  CHECK((model.environment.placement.panorama_from_world - shoot.panorama_from_world).norm() < 0.01f);
  CHECK((model.radiometry.material.tint - options.tint).norm() < 0.06f);

  const Photo& photo = shoot.photos[3];
  const Image<Vec3> image = render(model, truth, photo.camera);
  std::vector<float> errors;
  float light_outside = 0;
  for (std::size_t i = 0; i < image.pixels.size(); ++i) {
    const float inside_px = views.of_object[3].inside_px.pixels[i];
    if (inside_px < -1) light_outside += image.pixels[i].sum();
    if (inside_px > 1) errors.push_back(std::abs(image.pixels[i].sum() / photo.image.color.pixels[i].sum() - 1));
  }
  CHECK(light_outside == 0);
  CHECK(quantile(errors, 0.5f) < 0.08f);
  CHECK_THROWS_WITH(render(model, shoot.truth, photo.camera), ContainsSubstring("scene's coordinates"));
}

TEST_CASE("Empty views, and maps that are too small or not square, are refused") {
  CHECK_THROWS_WITH(carve_hull({}), ContainsSubstring("the views are empty"));
  CHECK_THROWS_WITH(fine_hull({}, {.edge_length = 3}), ContainsSubstring("the views are empty"));
  for (const ToneMap& map : {ToneMap(), ToneMap(5, 5, Vec4::Zero()), ToneMap(64, 32, Vec4::Zero())})
    CHECK_THROWS_WITH(EnvironmentMap(map), ContainsSubstring("expected a square"));
}

TEST_CASE("A mirror's warnings have codes, and name the photo if there is only one") {
  Result result{.lighting = Lighting{.panorama_from_world = -Eigen::Matrix3f::Identity(),
                                     .photos = {{"a", 4}, {"b", 40}, {"c", 5}}},
                .outvoted_photos = {"d"},
                .why_only_hull = "it is rough"};
  std::vector<std::pair<WarningCode, std::string>> found;
  for (const Warning& warning : collect_warnings({.left_out = {{"e", "no pose"}, {"f", "no pose"}}}, result))
    found.emplace_back(warning.code, warning.camera);
  CHECK(found == decltype(found){{WarningCode::kOnlyHull, ""},
                                 {WarningCode::kPhotoLeftOut, ""},
                                 {WarningCode::kPhotoLeftOut, "d"},
                                 {WarningCode::kFlippedPanorama, ""},
                                 {WarningCode::kPhotoMisfit, "b"}});
}

}  // namespace vrecon::test
