// Tests of what the solver finds out besides the shape: the panorama, the table, the tone curve and the material.
#include "core/statistics.hpp"
#include "geometry/fibonacci.hpp"
#include "specular/environment/tone_map.hpp"
#include "support/shoot.hpp"

namespace vrecon::test {
namespace {

using namespace specular;

/// Returns the median error of the logarithm of an estimated panorama above some height, after its scale is removed.
float panorama_error(const Shoot& shoot, const Lighting& lighting, float lowest_z) {
  constexpr int kCount = 2000;
  std::vector<float> errors;
  for (int i = 0; i < kCount; ++i) {
    const Vec3 direction = fibonacci_direction(i, kCount, lowest_z);
    const Vec3 found = look_up_panorama(lighting.estimated_panorama, lighting.panorama_from_world * direction);
    const Vec3 truth = look_up_panorama(shoot.panorama, shoot.panorama_from_world * direction);
    errors.push_back(std::log(found.mean() / truth.mean()));
  }
  const float log_scale = quantile(errors, 0.5f);
  for (float& error : errors) error = std::abs(error - log_scale);
  return quantile(errors, 0.5f);
}

/// Returns the part of a mesh that is more than 2 cm above this height, which is what cameras over a table can see.
Mesh above(const Mesh& mesh, float z_m) {
  std::vector<std::uint8_t> keep(mesh.faces.size());
  std::ranges::transform(mesh.faces, keep.begin(),
                         [&](const Vec3i& face) { return mesh.vertices[face[0]].z() > z_m + 0.02f; });
  return select_faces(mesh, keep);
}

}  // namespace

TEST_CASE("Scattered tones are interpolated without a seam, and directions without any are marked as unknown") {
  constexpr int kCount = 20000;
  const auto tone_at = [](const Vec3& direction) { return padded(0.5f * Vec3::Ones() + 0.4f * direction); };
  ToneAccumulator accumulator(32);
  for (int i = 0; i < kCount; ++i) {
    const Vec3 direction = fibonacci_direction(i, kCount, -1, 0);  // The map's seams lie in this half.
    accumulator.add(direction, tone_at(direction), 1);
  }
  const ToneMap map = accumulator.interpolate();
  for (int i = 0; i < 200; ++i) {
    const Vec3 seen = fibonacci_direction(i, 200, -1, -0.3f);
    CHECK(channels_of(look_up(map, seen) - tone_at(seen)).norm() < 0.02f);
    CHECK(look_up(map, seen).w() < 0.1f * kUnknownVariance);
    CHECK(look_up(map, -seen).w() > 0.9f * kUnknownVariance);
  }
}

TEST_CASE("A ray meets the table just where its outline says") {
  Random random(1);
  Table table(random.direction(), -30, 50);
  for (float& reach : table.reach) reach = random.uniform(100, 400);
  for (int sector = 0; sector < Table::kSectors; ++sector) {
    for (const float share : {0.99f, 1.01f}) {
      const Vec3 point = table.point_at(float(sector) + 0.5f, share * table.reach[sector]);
      CHECK(table.distance_along(table.eye, (point - table.eye).normalized()).value_or(-1) ==
            Approx(share < 1 ? (point - table.eye).norm() : -1).epsilon(1e-3));
    }
  }
  CHECK(!table.distance_along(table.eye, table.up()));
}

TEST_CASE("Without a panorama, the surroundings, their distance and the shape are found from the photos") {
  MirrorStudioOptions options = small();
  options.phone = true;
  options.tint = {0.9f, 0.7f, 0.4f};
  if (GENERATE(false, true)) options.walls_m = 2;
  const Shoot shoot(options);
  const Result result = reconstruct(shoot.photos);
  const Lighting lighting = result.lighting.value_or(Lighting{});
  REQUIRE(!lighting.estimated_panorama.empty());
  CHECK(!result.table);
  CHECK(panorama_error(shoot, lighting, -1) < 0.08f);
  CHECK(std::abs(lighting.panorama_distance.value_or(0) - (options.walls_m ? 2.4 : 0)) < 0.7);
  CHECK((lighting.tint - options.tint).norm() < 0.08f);
  CHECK(shoot.score(result.mesh).chamfer_mm < 0.3);
}

TEST_CASE("An object on a table is closed on it, and the sky that no photo shows is learned from its reflection") {
  MirrorStudioOptions options = small();
  options.phone = options.table = true;
  options.seed = GENERATE(1, 2);
  const Shoot shoot(options);
  const bool given = GENERATE(false, true);
  const Result result = given ? shoot.run() : reconstruct(shoot.photos);
  const TablePlane table =
      result.table.value_or(TablePlane{.up = Eigen::Vector3d::Zero(), .point = Eigen::Vector3d::Zero()});
  const float top_m = bounds(shoot.truth).min().z();
  CHECK((table.up - Eigen::Vector3d::UnitZ()).norm() < 0.005);
  CHECK(std::abs(table.point.z() - top_m) < 0.001);
  CHECK(std::abs(bounds(result.mesh).min().z() - top_m) < 0.002f);
  CHECK(count_open_edges(result.mesh) == 0);
  CHECK(compare(above(result.mesh, top_m), above(shoot.truth, top_m), {.samples = 5000}).chamfer_mm < 0.6);
  const Lighting lighting = result.lighting.value_or(Lighting{});
  REQUIRE(lighting.estimated_panorama.empty() == given);
  if (!given) CHECK(panorama_error(shoot, lighting, 0.4f) < 0.2f);
}

TEST_CASE("Photos of the room alone sharpen the estimated panorama") {
  MirrorStudioOptions options = small();
  options.table = true;
  options.room_photos = 16;
  const Shoot shoot(options);
  const Result with = reconstruct(shoot.photos);
  const Result without = reconstruct(std::span(shoot.photos).first(options.photos));
  REQUIRE((with.lighting && without.lighting));
  CHECK(with.outvoted_photos.empty());
  CHECK(panorama_error(shoot, with.lighting.value_or(Lighting{}), 0.4f) <
        0.6f * panorama_error(shoot, without.lighting.value_or(Lighting{}), 0.4f));
}

TEST_CASE("Another tone curve than sRGB's is fitted, and a clipped panorama does no harm") {
  MirrorStudioOptions options = small();
  options.phone = true;
  options.tint = {0.9f, 0.7f, 0.4f};
  const std::string fault = GENERATE("contrast", "linear", "dark and linear", "clipped panorama");
  if (fault == "contrast") options.contrast = 0.7f;
  Shoot shoot(options);
  if (fault.ends_with("linear")) {
    // A file of linear light is decoded as if it were sRGB, whose curve is straight in the shadows.
    const float exposure = fault == "linear" ? 1 : 0.2f;
    for (Photo& photo : shoot.photos) {
      for (Image<Vec3>* image : {&photo.image.color, &photo.background.color}) {
        for (Vec3& color : image->pixels) color = (exposure * color).unaryExpr(&linear_from_srgb);
      }
    }
  }
  if (fault == "clipped panorama") {
    for (Vec3& light : shoot.panorama.pixels) light = light.cwiseMin(0.6f);
  }
  CAPTURE(fault);
  const Result result = shoot.run();
  const Lighting lighting = result.lighting.value_or(Lighting{});
  CHECK(lighting.has_own_tone_curve == (fault != "clipped panorama"));
  CHECK((lighting.tint - options.tint).norm() < 0.06f);
  CHECK(shoot.score(result.mesh).chamfer_mm < 0.25);
}

TEST_CASE("Fresnel reflection and roughness are measured") {
  MirrorStudioOptions options = small();
  options.tint = {0.9f, 0.6f, 0.3f};
  options.fresnel = GENERATE(false, true);
  options.roughness_rad = options.fresnel ? 0.04f : 0;
  const Lighting lighting = Shoot(options, sphere()).run().lighting.value_or(Lighting{});
  CHECK(std::abs(lighting.fresnel - float(options.fresnel)) < 0.25f);
  CHECK(std::abs(lighting.roughness_rad - options.roughness_rad) < 0.012f);
}

}  // namespace vrecon::test
