#include <catch2/catch_approx.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/io/photo_folder.hpp>

#include "io/photos/photo_file.hpp"
#include "io/photos/photo_poses.hpp"
#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

using Catch::Approx;

Path sample(const std::string& name) { return shared_file("samples/photo_models/" + name); }

PosedCamera named(const std::vector<PosedCamera>& cameras, const std::string& name) {
  const auto found = std::ranges::find(cameras, name, &PosedCamera::name);
  REQUIRE(found != cameras.end());
  return *found;
}

std::vector<PosedCamera> cameras_of(const std::vector<PosedFile>& files) {
  std::vector<PosedCamera> cameras(files.size());
  std::ranges::transform(files, cameras.begin(), &PosedFile::camera);
  return cameras;
}

bool is_posed_at(const PosedCamera& camera, const Eigen::Vector3d& place) {
  return (camera.world_from_camera.translation() - place).norm() < 2e-4;
}
bool looks_along(const PosedCamera& camera, const Eigen::Vector3d& way) {
  return (camera.world_from_camera.linear().col(2) - way).norm() < 2e-4;
}

std::vector<PosedCamera> read_text_model(const std::string& cameras, const std::string& images) {
  const TemporaryFolder folder;
  write_file(folder.path / "cameras.txt", cameras);
  write_file(folder.path / "images.txt", images);
  return read_colmap(folder.path);
}

template <class... Values>
std::string bytes_of(const Values&... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof(values)) + ...);
}

/// The two files of a binary model with cameras of three models, and an image for each.
struct BinaryModel {
  std::string cameras, images;

  BinaryModel() {
    constexpr std::uint32_t kSimpleRadial = 2, kOpenCv = 4, kFullOpenCv = 6;
    const std::string size = bytes_of(std::uint64_t{640}, std::uint64_t{480});
    cameras = bytes_of(std::uint64_t{3});
    cameras += bytes_of(std::uint32_t{5}, kSimpleRadial) + size + bytes_of(500.0, 320.0, 240.0, 0.1);
    cameras += bytes_of(std::uint32_t{2}, kOpenCv) + size + bytes_of(510.0, 511.0, 321.0, 241.0, 0.1, 0.2, 0.3, 0.4);
    cameras += bytes_of(std::uint32_t{9}, kFullOpenCv) + size + bytes_of(520.0, 521.0, 322.0, 242.0);
    cameras += bytes_of(0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8);

    images = bytes_of(std::uint64_t{3});
    const Eigen::Quaterniond quarter_turn(Eigen::AngleAxisd(EIGEN_PI / 2, Eigen::Vector3d::UnitY()));
    add_image("c.jpg", 9, Eigen::Quaterniond::Identity(), 0);
    add_image("a b.jpg", 5, quarter_turn, 3);
    add_image("b.jpg", 2, Eigen::Quaterniond::Identity(), 1);
  }

  /// Adds an image in whose camera's frame the world's origin is at (1, 0, 2).
  void add_image(const std::string& name, std::uint32_t camera, const Eigen::Quaterniond& rotation,
                 std::uint64_t points) {
    images += bytes_of(camera + 100, rotation.w(), rotation.x(), rotation.y(), rotation.z(), 1.0, 0.0, 2.0, camera);
    images += name + '\0' + bytes_of(points);
    for (std::uint64_t id = 0; id < points; ++id) images += bytes_of(10.5, 20.5, id);
  }

  std::vector<PosedCamera> read() const {
    const TemporaryFolder folder;
    write_file(folder.path / "cameras.bin", cameras);
    write_file(folder.path / "images.bin", images);
    return read_colmap(folder.path);
  }
};

}  // namespace

TEST_CASE("Real COLMAP models give their known values") {
  const auto opencv = read_colmap(sample("colmap_bin_opencv/colmap_sparse/0"));
  CHECK(opencv.size() == 42);
  const PosedCamera robot = named(opencv, "robot/000000-color.png");
  CHECK(is_posed_at(robot, {-0.9890, -2.4207, 0.5402}));
  CHECK(robot.lens.fy == Approx(608.53311));
  CHECK(robot.lens.cx == Approx(321.32543 - 0.5));
  CHECK(robot.lens.distortion.p2 == Approx(-0.00043).margin(1e-5));

  const auto text = read_colmap(sample("colmap_text"));
  CHECK(text.size() == 11);
  CHECK(is_posed_at(named(text, "100_7100.JPG"), {-6.5689, 0.1026, 0.2598}));
  CHECK((text[0].lens.fx == Approx(2971.71) && text[0].lens.fy == text[0].lens.fx));
  CHECK(text[0].lens.distortion.k1 == Approx(-0.16422).margin(1e-5));
  CHECK(is_posed_at(named(read_colmap(sample("colmap_bin_rig")), "frame116.jpg"), {0.0039, -0.9459, 1.9735}));
}

TEST_CASE("Real transforms.json files give their known values") {
  const auto studio = cameras_of(read_transforms(sample("nerf_nerfstudio/transforms.json")));
  CHECK(studio.size() == 417);
  CHECK(is_posed_at(named(studio, "images/frame_00412.jpeg"), {0.2043, -0.1489, 2.6123}));
  CHECK(looks_along(named(studio, "images/frame_00412.jpeg"), {0.7055, 0.7081, 0.0287}));

  const PosedCamera fox = read_transforms(sample("nerf_instant_ngp/transforms.json")).at(0).camera;
  CHECK((fox.lens.height == 1920 && fox.lens.fy == Approx(1374.49) && fox.lens.cx == Approx(554.058)));
  const auto robot = cameras_of(read_transforms(sample("colmap_bin_opencv/transforms.json")));
  CHECK(looks_along(named(robot, "images/robot/000000-color.png"), {-0.0944, 0.0156, -0.9954}));
  CHECK(named(robot, "images/robot/000000-color.png").lens.distortion.k1 == Approx(0.139889));

  const PosedCamera lego = read_transforms(sample("nerf_blender/transforms_train.json")).at(0).camera;
  CHECK((lego.name == "train/r_0.png" && lego.lens.fy == Approx(69.4444) && lego.lens.cy == 24.5f));
  CHECK(looks_along(lego, {0.0133, -0.9539, -0.2997}));
}

TEST_CASE("A real LLFF capture gives its known values") {
  const auto cape = cameras_of(read_llff(shared_file("samples/shiny/gold_cape/poses_bounds.npy")));
  REQUIRE(cape.size() == 40);
  CHECK(cape[0].name.starts_with("IMG_5881"));
  CHECK((is_posed_at(cape[0], {2.9416, 1.6631, -0.7681}) && looks_along(cape[0], {-0.8588, -0.1063, 0.5011})));
  CHECK((cape[0].world_from_camera.linear().col(0) - Eigen::Vector3d(0.5040, -0.3499, 0.7896)).norm() < 2e-4);
  CHECK((cape[0].lens.width == 800 && cape[0].lens.fy == Approx(1686.235) && cape[0].lens.cx == 399.5f));
}

TEST_CASE("The edges of real and rendered photos tell whether their masks were turned") {
  const Path capture = shared_file(GENERATE("samples/shiny/gold_cape", "bench/mirrors/table/capture",
                                            "bench/mirrors/phone/capture", "bench/mirrors/elephant/capture"));
  const std::vector<Path> photos = list_files(capture / "images"), masks = list_files(capture / "masks");
  REQUIRE(photos.size() == masks.size());
  for (std::size_t i = 0; i < photos.size(); ++i) {
    const Image<Vec3> photo = read_linear(photos[i]).color;
    const Image<std::uint8_t> mask = read_matte(masks[i]);
    for (int orientation = 2; orientation <= 8; ++orientation) {
      INFO(photos[i] << ", orientation " << orientation);
      CHECK(bool(orient_mask(mask, photo, orientation).pixels == mask.pixels));
    }
  }
}

TEST_CASE("A panorama in linear light is preferred to one in sRGB") {
  const TemporaryFolder folder;
  write_file(folder.path / "panorama preview.jpg", "");
  CHECK(!has_panorama(folder.path));
  CHECK_THROWS_WITH(find_panorama(folder.path), ContainsSubstring("neither"));
  write_file(folder.path / "panorama.JPG", "");
  CHECK((has_panorama(folder.path) && find_panorama(folder.path).filename() == "panorama.JPG"));
  write_file(folder.path / "panorama.hdr", "");
  CHECK(find_panorama(folder.path).filename() == "panorama.hdr");
  write_file(folder.path / "panorama.exr", "");
  CHECK(has_panorama(folder.path));
  CHECK_THROWS_WITH(find_panorama(folder.path), ContainsSubstring("both panorama.hdr and panorama.exr"));
}

TEST_CASE("Photos of the room take no place from those of the object") {
  const int of_object = GENERATE(10, 100), of_room = GENERATE(60, 200);
  std::vector<PosedFile> files(of_object + of_room);
  for (int i = 0; i < std::ssize(files); ++i) {
    files[i].camera.name = i < of_object ? "object" : "room";
    files[i].camera.world_from_camera = Eigen::AngleAxisd(2.4 * i, Eigen::Vector3d::UnitY());
  }
  const std::vector<bool> chosen =
      choose_photos(files, [](const PosedFile& file) { return file.camera.name == "object"; });
  CHECK(std::count(chosen.begin(), chosen.begin() + of_object, true) == std::min(of_object, kMaxPhotos));
  const auto rooms = std::count(chosen.begin() + of_object, chosen.end(), true);
  CHECK((rooms > 20 && rooms <= kMaxPhotos));
}

TEST_CASE("A COLMAP text model reads the same however it was saved") {
  const std::string first = "7 1 0 0 0 0 0 2 3 my photos/a b.jpg", second = "9 0 1 0 0 1e0 +0 2. 3 z.jpg";
  const std::string images =
      GENERATE_COPY(first + "\n\n" + second + "\n1 2 -1\n", first + "\n" + second,
                    "\xEF\xBB\xBF# note\r\n" + second + " \r\n1 2 -1 3 4 5\r\n\r\n" + first + "\r\n");
  const auto cameras = read_text_model("\xEF\xBB\xBF 3\tRADIAL 640 480 500 320 240 0.1 0.2 \r\n", images);
  REQUIRE(cameras.size() == 2);
  CHECK(cameras[0].name == "my photos/a b.jpg");
  CHECK((is_posed_at(cameras[0], {0, 0, -2}) && is_posed_at(cameras[1], {-1, 0, 2})));
  CHECK((cameras[1].lens.cy == 239.5f && cameras[1].lens.distortion == Distortion{0.1f, 0.2f}));

  const TemporaryFolder folder;
  write_colmap(folder.path, cameras);
  const PosedCamera back = read_colmap(folder.path).at(1);
  CHECK((back.world_from_camera.isApprox(cameras[1].world_from_camera) && back.lens.cx == cameras[1].lens.cx));
}

TEST_CASE("A COLMAP model that cannot be used names the line and the cause") {
  const std::string camera = "1 PINHOLE 640 480 500 500 320 240\n", image = "1 1 0 0 0 0 0 2 1 a.jpg\n";
  CHECK_THROWS_WITH(read_text_model("#\n1 OPENCV_FISHEYE 640 480 1 1 1 1 0 0 0 0", image),
                    ContainsSubstring("line 2: the camera model is OPENCV_FISHEYE"));
  CHECK_THROWS_WITH(read_text_model("1 PINHOLE 640 480 500,5 500 320 240", image), ContainsSubstring("\"500,5\""));
  CHECK_THROWS_WITH(read_text_model("1 PINHOLE 640 480 500 500 320 240 0.1", image),
                    ContainsSubstring("more parameters"));
  CHECK_THROWS_WITH(read_text_model(camera + camera, image), ContainsSubstring("camera 1 stands twice"));
  CHECK_THROWS_WITH(read_text_model(camera, "1 1 0 0 0 0 0 2 5 a.jpg"), ContainsSubstring("camera 5"));
  CHECK_THROWS_WITH(read_text_model(camera, "1 1 0 0 0 0 nan 2 1 a.jpg"), ContainsSubstring("finite"));
}

TEST_CASE("A binary COLMAP model gives the values that were written, in the order of the names") {
  const std::vector<PosedCamera> cameras = BinaryModel().read();
  REQUIRE(cameras.size() == 3);
  CHECK((cameras[0].name == "a b.jpg" && cameras[1].name == "b.jpg" && cameras[2].name == "c.jpg"));
  CHECK((is_posed_at(cameras[0], {2, 0, -1}) && looks_along(cameras[0], {-1, 0, 0})));
  CHECK((is_posed_at(cameras[1], {-1, 0, -2}) && looks_along(cameras[1], {0, 0, 1})));

  const Lens &simple = cameras[0].lens, &opencv = cameras[1].lens, &full = cameras[2].lens;
  CHECK((simple.width == 640 && simple.height == 480));
  CHECK((simple.fx == 500 && simple.fy == 500 && simple.cx == 319.5f && simple.cy == 239.5f));
  CHECK(simple.distortion == Distortion{.k1 = 0.1f});
  CHECK((opencv.fx == 510 && opencv.fy == 511 && opencv.cx == 320.5f && opencv.cy == 240.5f));
  CHECK(opencv.distortion == Distortion{.k1 = 0.1f, .k2 = 0.2f, .p1 = 0.3f, .p2 = 0.4f});
  CHECK(full.distortion ==
        Distortion{.k1 = 0.1f, .k2 = 0.2f, .p1 = 0.3f, .p2 = 0.4f, .k3 = 0.5f, .k4 = 0.6f, .k5 = 0.7f, .k6 = 0.8f});
}

TEST_CASE("A binary COLMAP model that is cut off anywhere is refused") {
  BinaryModel model;
  std::string& file = GENERATE(false, true) ? model.cameras : model.images;
  while (!file.empty()) {
    file.pop_back();
    CHECK_THROWS_WITH(model.read(), ContainsSubstring("cut off"));
  }
}

TEST_CASE("Photos are read as linear light, and soft masks are cut at half") {
  const TemporaryFolder folder;
  write_image(folder.path / "a.png", Image<Rgb>(2, 2, {255, 188, 0}));
  const LinearImage coded = read_linear(folder.path / "a.png");
  CHECK((coded.white == 1 && coded.color(1, 1).isApprox(Vec3(1, 0.5f, 0), 0.01f)));
  const Path linear = folder.path / GENERATE("a.exr", "a.hdr");
  write_image(linear, Image<Vec3>(16, 8, {40, 20, 10}));
  CHECK(read_panorama(linear)(3, 3).isApprox(Vec3(40, 20, 10), 0.01f));
  write_image(linear, Image<Vec3>(kMaxImageSide + 1, 1, Vec3::Ones()));
  CHECK_THROWS_WITH(read_panorama(linear), ContainsSubstring("8193 x 1"));
  CHECK(read_panorama(folder.path / "a.png").pixels == coded.color.pixels);

  Image<std::uint8_t> soft(3, 1);
  soft.pixels = {3, 100, 250};
  write_image(folder.path / "mask.png", soft);
  CHECK(read_matte(folder.path / "mask.png").pixels == std::vector<std::uint8_t>{0, 0, 255});
}

TEST_CASE("A cropped and shrunk photo shows each ray where the whole one did") {
  const PosedCamera camera{"a", {1200, 900, 1000, 1010, 590, 460, {-0.1f, 0.02f}}};
  LinearImage image{Image<Vec3>(1200, 900, Vec3::Zero())};
  Image<std::uint8_t> mask(1200, 900);
  for (int y = 0; y < 900; ++y) {
    for (int x = 0; x < 1200; ++x) {
      image.color(x, y) = {float(x), float(y), 1};
      mask(x, y) = std::hypot(x - 800, y - 350) < 250 ? 1 : 0;
    }
  }
  const Photo photo = crop_photo(camera, image, mask, 200);
  CHECK(std::max(photo.coverage.width, photo.coverage.height) <= 200);
  const Vec2 at = photo.camera.lens.project_px(camera.lens.ray(900, 300));
  CHECK((bilinear(photo.image.color, at.x(), at.y()) - Vec3(900, 300, 1)).norm() < 0.1f);
  const Photo::Background& background = photo.background;
  CHECK(background.color.width == 400);
  for (const auto& [pixel, share] : {std::pair{Vec2(900, 300), 1}, std::pair{Vec2(100, 700), 0}}) {
    const Vec2 small = background.lens.project_px(camera.lens.ray(pixel.x(), pixel.y()));
    CHECK((bilinear(background.color, small.x(), small.y()).head<2>() - pixel).norm() < 0.1f);
    CHECK(bilinear(background.object_share, small.x(), small.y()) == Approx(share));
  }
  CHECK(!crop_photo(camera, image, Image<std::uint8_t>(1200, 900)).shows_object());
}

}  // namespace vrecon::test
