// Each stage is given the same input on both devices. Together the tests launch every kernel.
#include <numeric>
#include <vrecon/depth/confidence.hpp>
#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/fusion/tsdf.hpp>
#include <vrecon/geometry/cleanup.hpp>
#include <vrecon/geometry/field_sampling.hpp>
#include <vrecon/geometry/marching_cubes.hpp>
#include <vrecon/implicit/colornet.hpp>
#include <vrecon/implicit/geonet.hpp>
#include <vrecon/metrics/comparison.hpp>
#include <vrecon/reconstructor.hpp>

#include "color/blending.hpp"
#include "core/launch.hpp"
#include "core/scan.hpp"
#include "depth/depth_filter.hpp"
#include "device/gpu.hpp"
#include "implicit/cells.hpp"
#include "reflection/likelihood.hpp"
#include "support/scenes.hpp"

namespace vrecon::test {

Device gpu() {
  try {
    return resolve(Device::kCuda);
  } catch (const Error& error) {
    SKIP(error.what());
  }
  return Device::kCpu;
}

namespace {

constexpr Device kCpu = Device::kCpu;

float difference(float a, float b) { return std::isnan(a) && std::isnan(b) ? 0 : std::abs(a - b); }
float difference(const Vec3& a, const Vec3& b) { return (a - b).norm(); }
float difference(const Rgb& a, const Rgb& b) { return (to_vec(a) - to_vec(b)).cwiseAbs().maxCoeff(); }

/// Returns whether a GPU's values match the CPU's. Rounding differs between devices, and now and then tips a threshold;
/// so one value in 500 may be further off.
template <class T>
bool agree(const Buffer<T>& found, const Buffer<T>& expected, float tolerance) {
  const std::vector<T> a = found.download(), b = expected.download();
  REQUIRE((found.device() == Device::kCuda && a.size() == b.size() && !a.empty()));
  std::size_t off = 0;
  for (std::size_t i = 0; i < a.size(); ++i) off += std::size_t(!(difference(a[i], b[i]) <= tolerance));
  UNSCOPED_INFO(off << " of " << a.size() << " are off");
  return 500 * off <= a.size();
}

/// This is the doll and a ball, recorded with a colour camera that is finer than the mesh, with holes in the depth, and
/// with furniture in front. The ball moves with the frame's number.
struct Scene {
  Rig rig = ring(3);
  Shape shape = doll();
  FrameSet frame;

  explicit Scene(int number = 0) {
    rig.cameras[1].color = {800, 700, 900, 900, 390, 360, {.k1 = 0.1f}};
    rig.cameras[2].depth = {480, 440, 540, 540, 240, 220, {.k1 = -0.2f}};
    shape.push_back(ball({-0.25f, 0.01f * float(number), 0}, 0.05f));
    frame = record(mesh_of(shape), rig, 0.0015f, number);
    View& view = frame.views[0];
    std::fill(&view.depth(0, 100), &view.depth(0, 108), 0);
    view.hidden = {view.depth.width, view.depth.height};
    std::fill(&view.hidden(0, 130), &view.hidden(0, 140), 1);
  }

  std::vector<DepthMap> maps(Device device) const {
    std::vector<DepthMap> all = prepare(frame, rig);
    for (DepthMap& map : all) map = map.to(device);
    return all;
  }
};

}  // namespace

TEST_CASE("The CPU cannot touch a GPU's memory, but can fetch it") {
  Buffer<int> values(gpu(), 3000, 2);
  CHECK_THROWS_WITH(values[0], ContainsSubstring("download"));
  CHECK_THROWS_WITH(values.begin(), ContainsSubstring("download"));
  values.resize(5001, 1);
  CHECK(PrefixSum(values).total() == 8000);
  CHECK(values.download()[3001] == 6001);
  CHECK(count_up(gpu(), 700).read(699) == 699);
  if (std::array<int, 1> on_host{}; is_mock_gpu())
    CHECK_THROWS_WITH(launch(gpu(), 1, CountUp{on_host.data()}), ContainsSubstring("the CPU's memory"));
}

TEST_CASE("Indices are grouped by their keys in order, also where a key is not used") {
  const Device device = gpu();
  const Buffer<int> keys(device, std::array{4, 1, 4, 0, 1, 4});
  Buffer<int> starts(device, 7), members(device, 6);
  group_by_key(keys.data(), starts, members);
  CHECK(starts.download() == std::vector{0, 1, 3, 3, 3, 6, 6});
  CHECK(members.download() == std::vector{3, 1, 4, 0, 2, 5});
}

TEST_CASE("Depth is prepared and filtered as on the CPU") {
  const Scene scene;
  std::vector<DepthMap> found;
  prepare_views(scene.frame, scene.rig, found, gpu());
  for (const DepthMap& expected : scene.maps(kCpu)) {
    const DepthMap& map = found.at(expected.camera);
    CHECK(agree(map.depth_m.pixels, expected.depth_m.pixels, 1e-6f));
    CHECK(agree(map.free_m.pixels, expected.free_m.pixels, 1e-6f));
    CHECK((map.mask.pixels.download() == expected.mask.pixels.download()));
    CHECK((map.hidden.pixels.download() == expected.hidden.pixels.download()));
    CHECK(agree(guess_planes(map.depth_m, map.pixel_m).slope_x_m.pixels,
                guess_planes(expected.depth_m, map.pixel_m).slope_x_m.pixels, 1e-5f));
  }
}

TEST_CASE("Tracking and re-rendering are as on the CPU") {
  const auto fuse_on = [](Device device) {
    const auto frame = [&](int number) { return TrackableFrame(Scene(number).maps(device)); };
    return fuse_window(frame(2), {frame(1), frame(0)}, {frame(3)});
  };
  const auto [found, share, motion] = fuse_on(gpu());
  const auto [expected, expected_share, expected_motion] = fuse_on(kCpu);
  CHECK(share > 0.8f);
  CHECK(std::abs(share - expected_share) < 0.005f);
  for (std::size_t v = 0; v < found.size(); ++v)
    CHECK(agree(found[v].depth_m.pixels, expected[v].depth_m.pixels, 1e-4f));
}

TEST_CASE("The TSDF and its open mesh are as on the CPU") {
  VoxelGrid found, expected;
  fuse_tsdf(Scene().maps(gpu()), 0.008f, found);
  fuse_tsdf(Scene().maps(kCpu), 0.008f, expected);
  const Mesh mesh = marching_cubes(found), other = marching_cubes(expected);
  CHECK(std::abs(std::ssize(mesh.faces) - std::ssize(other.faces)) < 40);
  CHECK(compare(mesh, other, {.samples = 5000}).chamfer_mm < 0.005);
}

TEST_CASE("PSDF features, cells and GeoNet's field are as on the CPU") {
  const Scene scene;
  const Observation found(scene.maps(gpu())), expected(scene.maps(kCpu));
  CHECK(std::abs(CellSet::of(found).size() - CellSet::of(expected).size()) < 5);
  const Buffer<Vec3> points_m(kCpu, mesh_of(scene.shape, 0.015f).vertices), on_gpu = points_m.to(gpu());
  Buffer<float> features(kCpu, points_m.size() * 3 * kPsdfFeatures), gpu_features(gpu(), features.size());
  launch(kCpu, points_m.size(), expected.encoder(points_m.data(), features.data()));
  launch(gpu(), points_m.size(), found.encoder(on_gpu.data(), gpu_features.data()));
  CHECK(agree(gpu_features, features, 5e-3f));

  const Field field = GeoNet(load_weights(kGeoNetFile), gpu()).infer(found), other = GeoNet().infer(expected);
  CHECK(agree(evaluate(field, on_gpu), evaluate(other, points_m), 1e-4f));
  CHECK_THROWS_WITH(GeoNet().infer(found), ContainsSubstring("different devices"));
}

TEST_CASE("Cleaning up and colouring are as on the CPU") {
  const Scene scene;
  Mesh given = mesh_of(scene.shape, 0.007f);
  append(given, mesh_of({ball({0, 0.45f, 0}, 0.03f)}));
  const std::array photos = {scene.frame.views[0].color, scene.frame.views[1].color, scene.frame.views[2].color};
  const auto finish_on = [&](Device device, Buffer<Rgb>& blended) {
    DeviceMesh mesh(given, device);
    const std::vector<DepthMap> maps = scene.maps(device);
    mesh.confidence = compute_confidence(mesh, maps);
    mesh = remove_specks(std::move(mesh));
    const DeviceAdjacency adjacency(mesh);
    mesh = smooth(std::move(mesh), adjacency);
    const PhotoColors colors = gather_colors(mesh, adjacency, 0.007f, scene.rig, maps, photos);
    blended = round_colors(colors.blend);
    mesh.colors = ColorNet(load_weights(kColorNetFile), device).infer(colors);
    transform(mesh, Pose(Eigen::Translation3f(1, 2, 3) * Random(1).turn(1)));
    return mesh;
  };
  Buffer<Rgb> found_blend, expected_blend;
  const DeviceMesh found = finish_on(gpu(), found_blend), expected = finish_on(kCpu, expected_blend);
  CHECK(found.faces.size() < std::ssize(given.faces));
  CHECK((found.faces.download() == expected.faces.download()));
  CHECK(agree(found.vertices, expected.vertices, 2e-6f));
  CHECK(agree(found.confidence, expected.confidence, 1e-3f));
  CHECK(agree(found_blend, expected_blend, 1));
  CHECK(agree(found.colors, expected.colors, 1));
}

TEST_CASE("A whole frame is as on the CPU, and the same each time") {
  const Scene scene;
  const auto make_on = [&](Device device) {
    Reconstructor reconstructor(scene.rig,
                                {.look_ahead = false, .voxel_m = 0.01f, .device = device, .frames_at_once = 2});
    reconstructor.push(Scene(0).frame);
    reconstructor.push(Scene(1).frame);
    return reconstructor.flush().at(1).mesh;
  };
  const Mesh found = make_on(gpu()), again = make_on(gpu());
  CHECK(count_open_edges(found) == 0);
  CHECK(compare(found, make_on(kCpu), {.samples = 5000}).chamfer_mm < 0.03);
  CHECK((found.vertices == again.vertices && found.faces == again.faces && found.colors == again.colors));
}

TEST_CASE("A field of one's own, which lies on the CPU, is meshed and textured with the other stages on a GPU") {
  const Scene scene;
  const auto geonet_on_cpu = [](Observation observation) { return GeoNet().infer(std::move(observation)); };
  const auto make_on = [&](Device device) {
    Reconstructor reconstructor(
        scene.rig, {.window = 1, .voxel_m = 0.01f, .device = device, .texture_px = 256, .field = geonet_on_cpu});
    return reconstructor.push(scene.frame).at(0);
  };
  const FrameResult found = make_on(gpu());
  CHECK(found.texture.faces.size() == found.mesh.faces.size());
  CHECK(compare(found.mesh, make_on(kCpu).mesh, {.samples = 5000}).chamfer_mm < 0.03);
}

TEST_CASE("The mirror likelihood is as on the CPU") {
  using namespace specular;
  const Device on_gpu = gpu();
  constexpr int kCount = 48, kDepths = 3;
  Random random(5);
  Image<std::uint32_t> surroundings(32, 32);
  for (std::uint32_t& texel : surroundings.pixels) texel = std::uint32_t(random.engine()());
  Eigen::Matrix<float, kCount, 3> normals;
  for (int c = 0; c < kCount; ++c) normals.row(c) = random.direction();
  std::vector<Probe> probes(20, {.world_from_cone = Eigen::Matrix3f::Identity(),
                                 .parallax = Vec3(0.1f, 0, 0),
                                 .ground = {.up = Vec3::UnitY(), .from_eye = Vec3(1, 1, 0), .height = 2},
                                 .view_count = 6});
  for (Probe& probe : probes) {
    for (std::uint32_t& word : probe.open) word = std::uint32_t(random.engine()());
    for (Probe::ViewSample& sample : probe.view_samples) {
      sample = {random.direction(), Vec3::Ones()};
      for (Vec3& tone : sample.tones) tone = random.direction().cwiseAbs();
    }
  }
  std::vector<Eigen::Matrix3f> cones(GENERATE(0, 20 * kDepths));
  for (Eigen::Matrix3f& cone : cones) cone = random.turn(2).matrix();
  const auto score_on = [&](Device device) {
    const DeviceImage<std::uint32_t> on_device(device, surroundings);
    const Buffer<float> candidates(device, std::span<const float>(normals.data(), normals.size()));
    return ProbeBatch(device, probes)
        .score({on_device.view(), candidates.data(), kCount, 1e-4f, 0.5f, 0.01f, nullptr, 1, kDepths}, cones);
  };
  CHECK(agree(score_on(on_gpu).to(on_gpu), score_on(kCpu), 2e-3f));
}

}  // namespace vrecon::test
