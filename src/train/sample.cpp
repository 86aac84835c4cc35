#include <vrecon/core/tensor_file.hpp>
#include <vrecon/train/sample.hpp>

namespace vrecon {
namespace {

constexpr const char* kFormat = "vrecon-sample-1";
constexpr int kCameraValues = 23;  // Width, height, fx, fy, cx, cy, the depth unit, and the pose by columns.

}  // namespace

void write_sample(const Path& path, const Sample& sample) {
  TensorFile file;
  file.metadata["format"] = kFormat;
  std::vector<float> cameras;
  for (std::size_t c = 0; c < sample.rig.cameras.size(); ++c) {
    const Camera& camera = sample.rig.cameras[c];
    const Lens& lens = camera.depth;
    cameras.insert(cameras.end(),
                   {float(lens.width), float(lens.height), lens.fx, lens.fy, lens.cx, lens.cy, camera.depth_unit_m});
    cameras.insert(cameras.end(), camera.world_from_depth.data(), camera.world_from_depth.data() + 16);

    const View& view = sample.frame.views[c];
    std::vector<std::int32_t> pixels;
    std::vector<std::uint16_t> depths;
    for (std::int32_t i = 0; i < std::ssize(view.mask.pixels); ++i) {
      if (view.mask.pixels[i] == 0) continue;
      pixels.push_back(i);
      depths.push_back(view.depth.pixels[i]);
    }
    file.set<std::int32_t>(fmt::format("pixels{}", c), pixels);
    file.set<std::uint16_t>(fmt::format("depths{}", c), depths);
  }
  file.set<float>("cameras", cameras, {std::ssize(sample.rig.cameras), kCameraValues});

  std::vector<float> points;
  for (std::size_t i = 0; i < sample.points_m.size(); ++i) {
    const Vec3& p = sample.points_m[i];
    points.insert(points.end(), {p.x(), p.y(), p.z(), sample.distances_m[i]});
  }
  file.set<float>("points", points, {std::ssize(sample.points_m), 4});
  const DistanceLattice& lattice = sample.lattice;
  file.set<float>("lattice_place",
                  std::array{lattice.origin_m.x(), lattice.origin_m.y(), lattice.origin_m.z(), lattice.spacing_m});
  file.set<std::int8_t>("lattice", lattice.values, {lattice.size.z(), lattice.size.y(), lattice.size.x()});
  file.write(path);
}

Sample read_sample(const Path& path) {
  const TensorFile file = TensorFile::read(path);
  file.expect_format(kFormat);
  const auto check = [&](bool sound, const char* array) {
    if (!sound) throw Error("{}: the array \"{}\" is damaged", path.string(), array);
  };

  Sample sample;
  const std::vector<float> cameras = file.get<float>("cameras");
  for (std::size_t c = 0; c < cameras.size() / kCameraValues; ++c) {
    const float* v = &cameras[c * kCameraValues];
    sample.rig.cameras.push_back({.name = fmt::format("cam{}", c),
                                  .depth_unit_m = v[6],
                                  .world_from_depth = Pose(Eigen::Matrix4f::Map(v + 7)),
                                  .depth = {int(v[0]), int(v[1]), v[2], v[3], v[4], v[5]}});
  }
  validate(sample.rig);
  for (std::size_t c = 0; c < sample.rig.cameras.size(); ++c) {
    const Lens& lens = sample.rig.cameras[c].depth;
    View view{{lens.width, lens.height}, {lens.width, lens.height}, {}};
    const auto pixels = file.get<std::int32_t>(fmt::format("pixels{}", c));
    const auto depths = file.get<std::uint16_t>(fmt::format("depths{}", c));
    check(pixels.size() == depths.size(), "depths");
    for (std::size_t i = 0; i < pixels.size(); ++i) {
      check(pixels[i] >= 0 && pixels[i] < std::ssize(view.mask.pixels), "pixels");
      view.mask.pixels[pixels[i]] = 255;
      view.depth.pixels[pixels[i]] = depths[i];
    }
    sample.frame.views.push_back(std::move(view));
  }

  const std::vector<float> points = file.get<float>("points");
  check(!points.empty() && points.size() % 8 == 0, "points");
  for (std::size_t i = 0; i < points.size(); i += 4) {
    sample.points_m.emplace_back(points[i], points[i + 1], points[i + 2]);
    sample.distances_m.push_back(points[i + 3]);
  }
  const std::vector<float> place = file.get<float>("lattice_place");
  const std::vector<std::int64_t>& shape = file.shape("lattice");
  check(place.size() == 4 && shape.size() == 3, "lattice_place");
  sample.lattice = {{place[0], place[1], place[2]},
                    place[3],
                    {int(shape[2]), int(shape[1]), int(shape[0])},
                    file.get<std::int8_t>("lattice")};
  check(std::ssize(sample.lattice.values) == sample.lattice.size.cast<std::int64_t>().prod(), "lattice");
  return sample;
}

}  // namespace vrecon
