// Tests of captures that have something wrong with them: what is mended, and what is refused by which name.
#include "support/shoot.hpp"

namespace vrecon::test {

using namespace specular;

TEST_CASE("What the method cannot handle is refused by its name, before the refinement") {
  MirrorStudioOptions options = small();
  options.phone = true;
  const std::string name = GENERATE("is matte", "colour varies", "turntable");
  options.matte = name == "is matte";
  options.stained = name == "colour varies";
  options.turntable = name == "turntable";
  options.table = GENERATE(false, true);
  CAPTURE(options.table);
  const Shoot shoot(options);
  const Image<Vec3> panorama = options.table ? Image<Vec3>() : shoot.panorama;
  int iterations = 0;
  CHECK_THROWS_WITH(reconstruct(shoot.photos, panorama, {.on_iteration = [&](const Mesh&) { ++iterations; }}),
                    ContainsSubstring(name) && ContainsSubstring("method \"hull\"") && !ContainsSubstring("--"));
  CHECK(iterations == 0);
}

TEST_CASE("A panorama of another place is refused") {
  Shoot shoot;
  shoot.panorama = make_panorama(2, 512);
  CHECK_THROWS_WITH(shoot.run(GENERATE(Method::kDefault, Method::kPaper)), ContainsSubstring("another place"));
}

TEST_CASE("An object that only glitters gives its hull, with no confidence and with the cause") {
  Shoot shoot;
  Random random(1);
  for (Photo& photo : shoot.photos) {
    for (Vec3& color : photo.image.color.pixels) color = Vec3::Constant(random.log_uniform(0.02f, 2));
  }
  const Result result = reconstruct(shoot.photos);
  CHECK_THAT(result.why_only_hull, ContainsSubstring("too rough"));
  CHECK(!result.lighting);
  CHECK(result.mesh.vertices == shoot.run(Method::kHull).mesh.vertices);
  CHECK(std::ranges::max(result.mesh.confidence) == 0);
}

TEST_CASE("Wrong masks are outvoted and named, and leave the hull as it is without them") {
  Shoot shoot({.photos = 24, .width_px = 200}, make_mirror_shape(MirrorShape::kRelief, 0.002f));
  CHECK(shoot.run(Method::kHull).outvoted_photos.empty());
  std::vector<Photo> others = shoot.photos;
  others.erase(others.begin() + 15);
  others.erase(others.begin() + 7);
  const double expected_mm = shoot.score(reconstruct(others, {}, {.method = Method::kHull}).mesh).chamfer_mm;

  std::vector<float>& halved = shoot.photos[7].coverage.pixels;
  std::fill_n(halved.begin(), halved.size() / 2, 0.0f);
  SECTION("one is upside down") { std::ranges::reverse(shoot.photos[15].coverage.pixels); }
  SECTION("one is all black") { shoot.photos[15].coverage = {}; }
  const Result result = shoot.run(Method::kHull);
  CHECK(std::ranges::is_permutation(result.outvoted_photos, std::vector<std::string>{"07.exr", "15.exr"}));
  CHECK(shoot.score(result.mesh).chamfer_mm < 1.05 * expected_mm);
}

TEST_CASE("The stages take the five views that are left when one of the fewest photos is outvoted") {
  const Shoot shoot({.photos = 6, .width_px = 160});
  Views views = place_views(shoot.photos);
  views.of_object.pop_back();
  Mesh hull = carve_hull(views).mesh;
  CHECK_NOTHROW(validate(views, hull));
  hull.faces[0][0] = int(hull.vertices.size());
  CHECK_THROWS_AS(validate(views, hull), Error);
}

TEST_CASE("What lies outside a photo is not carved away") {
  const Mesh truth = make_mirror_shape(MirrorShape::kRelief, 0.002f);
  const MirrorStudio studio(truth, make_panorama(1, 64), {.photos = 24, .width_px = 200});
  std::vector<Photo> photos;
  for (int i = 0; i < 24; ++i) {
    MirrorStudio::Shot shot = studio.shoot(i);
    // Every third photo ends just below the object's middle.
    const int height = i % 3 == 0 ? shot.mask.height * 3 / 5 : shot.mask.height;
    shot.camera.lens.height = height;
    shot.mask.reshape(shot.mask.width, height);
    shot.image.color.reshape(shot.mask.width, height);
    photos.push_back(crop_photo(shot.camera, shot.image, shot.mask));
  }
  const Result result = reconstruct(photos, {}, {.method = Method::kHull});
  CHECK(result.outvoted_photos.empty());
  CHECK((bounds(result.mesh).sizes() - bounds(truth).sizes()).cwiseAbs().maxCoeff() < 0.005f);
  CHECK(compare(result.mesh, truth, {.samples = 5000}).chamfer_mm < 0.8);
}

TEST_CASE("Too few photos and wrong poses are refused") {
  Shoot shoot;
  CHECK_THROWS_WITH(reconstruct(std::span(shoot.photos).first(3), shoot.panorama),
                    ContainsSubstring("there are 3 photos"));
  CHECK_THROWS_WITH(reconstruct(shoot.photos, Image<Vec3>(64, 64, Vec3::Ones())), ContainsSubstring("twice as wide"));
  SECTION("a camera that faces away") {
    shoot.photos[4].camera.world_from_camera.rotate(Eigen::AngleAxisd(std::numbers::pi, Eigen::Vector3d::UnitX()));
    CHECK_THROWS_WITH(shoot.run(), ContainsSubstring("04.exr: its camera does not face"));
  }
  SECTION("too many wrong masks to outvote") {
    for (Photo& photo : std::span(shoot.photos).subspan(4, 10)) {
      std::fill_n(photo.coverage.pixels.begin(), photo.coverage.pixels.size() / 2, 0.0f);
    }
    CHECK_THROWS_WITH(shoot.run(), ContainsSubstring("masks disagree"));
  }
}

}  // namespace vrecon::test
