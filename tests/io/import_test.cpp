#include <regex>
#include <vrecon/io/capture.hpp>
#include <vrecon/io/rig_file.hpp>
#include <vrecon/io/rig_import.hpp>

#include "support/calibrations.hpp"
#include "support/recordings.hpp"
#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

PartialRig import_sample(const std::string& name, const KinectModes& modes = {}) {
  return import_rig(std::array{shared_file("samples/calibration/" + name)}, modes);
}

PartialRig import_text(std::string_view text) {
  const TemporaryFolder folder;
  write_file(folder.path / "calibration.txt", text);
  return import_rig(std::array{folder.path / "calibration.txt"});
}

std::string replaced(std::string_view text, const char* pattern, const char* with) {
  return std::regex_replace(std::string(text), std::regex(pattern), with);
}

bool has_lens(const std::optional<Lens>& found, const Eigen::Vector4f& expected) {
  return found && (Eigen::Vector4f(found->fx, found->fy, found->cx, found->cy) - expected).norm() < 0.01f;
}
bool stands_at(const PartialCamera& camera, const Vec3& place_m) {
  return camera.world_from_depth && (camera.world_from_depth->translation() - place_m).norm() < 2e-4f;
}

}  // namespace

TEST_CASE("Real Kinect calibrations give their known values") {
  PartialRig retail = import_sample("k4a_retail/calibration.json", {"NFOV_UNBINNED", "720P"});
  CHECK(has_lens(retail.cameras.at(0).depth, {504.608f, 504.733f, 332.781f, 348.830f}));
  retail.cameras[0].world_from_depth = Pose::Identity();
  const Vec3 seen = complete(retail).cameras[0].color_viewpoint().project({-0.1222909f, -0.0451774f, 0.2431953f});
  CHECK((seen - Vec3(250, 300, 0.25f)).norm() < 0.01f);  // From the Kinect's own SDK.

  const PartialCamera early =
      import_sample("k4a_bom_6kt/TestCalibration.json", {"WFOV_2X2BINNED", "1536p"}).cameras.at(0);
  CHECK(has_lens(early.depth, {252.681f, 252.776f, 260.740f, 255.642f}));
  CHECK(has_lens(early.color, {969.073f, 968.630f, 1036.606f, 769.442f}));
  const Distortion distortion = early.color.value_or(Lens{}).distortion;
  CHECK((distortion.model == LensModel::kRational6kt && std::abs(distortion.p1 - 0.000833f) < 1e-6f));
}

TEST_CASE("Real calibrations of other tools give their known values") {
  shared_file("samples/calibration");  // Inside a CHECK, the skip would count as a failure.
  CHECK(stands_at(import_sample("cwipc_kinect_2cam/cameraconfig.json").cameras.at(1), {-1.6334f, 1.3892f, -0.7984f}));
  CHECK(stands_at(import_sample("cwipc_realsense_4cam/cameraconfig.json").cameras.at(3), {-0.5087f, 1.2562f, 1.7989f}));
  const PartialRig kalibr = import_sample("kalibr/euroc_camchain.yaml");
  CHECK(has_lens(kalibr.cameras.at(0).depth, {461.342f, 460.139f, 366.428f, 248.842f}));
  CHECK(stands_at(kalibr.cameras.at(1), {0.11007f, -0.00027f, 0.00045f}));
  CHECK(has_lens(import_sample("open3d/camera.json").cameras.at(0).depth, {415.692f, 415.692f, 319.5f, 239.5f}));
  const PartialRig path = import_sample("open3d/camera_trajectory.json");
  CHECK((path.cameras.size() == 31 && stands_at(path.cameras[0], {2.1228f, 0.9362f, -1.3023f})));
  CHECK(has_lens(import_sample("opencv_yaml/left_intrinsics.yml").cameras.at(0).depth,
                 {535.916f, 535.916f, 342.283f, 235.571f}));
  PartialRig dome = import_sample("panoptic/calibration_160906_band1.json");
  CHECK(dome.cameras.size() == 520);
  pick_cameras(dome, {"50_01", "00_00"});
  CHECK((stands_at(dome.cameras.at(0), {-0.9718f, -1.0493f, -2.5095f}) &&
         stands_at(dome.cameras.at(1), {-2.7067f, -1.5183f, -0.2147f})));
  CHECK_THROWS_WITH(import_sample("depthkit/Chae_Demo_Upres.txt"), ContainsSubstring("no camera under keys"));
}

TEST_CASE("One rig reads the same from each tool, however its file was saved") {
  const std::string clean(GENERATE(kKalibr, kOpenCvYaml, kOpenCvXml, kPanoptic));
  std::vector<std::string> texts = {clean, "\xEF\xBB\xBF" + clean, replaced(clean, "\n", "\r\n")};
  if (clean == kKalibr) texts.insert(texts.end(), {"%YAML:1.0\n" + clean, "%YAML:1.0\n---\n# two\n" + clean});
  for (const std::string& text : texts) {
    const PartialRig partial = import_text(text);
    REQUIRE(partial.cameras.size() == 2);
    CHECK((partial.cameras[1].name == "cam1" && stands_at(partial.cameras[1], {0.5f, 0, 0})));
    CHECK(has_lens(partial.cameras[1].depth, {500, 501, 320, 240}));
    CHECK(partial.cameras[0].depth.value_or(Lens{}).distortion == Distortion{0.1f, -0.02f, 0.001f});
    CHECK(list_unknowns(partial) == std::vector<std::string>{"depth_unit_m is unknown for cam0, cam1"});
  }
}

TEST_CASE("A calibration that cannot be used names the cause") {
  CHECK_THROWS_WITH(import_text(replaced(kKalibr, "500.0", "500,5")),
                    ContainsSubstring("cam0.intrinsics") && ContainsSubstring("decimal"));
  CHECK_THROWS_WITH(import_text(replaced(kKalibr, "pinhole", "omni")), ContainsSubstring("omni"));
  CHECK_THROWS_WITH(import_text(replaced(kKalibr, "cam1", "cam2")), ContainsSubstring("cam1 is missing"));
  CHECK_THROWS_WITH(import_text(replaced(kKalibr, "cam1", "cam0")), ContainsSubstring("twice"));
  CHECK_THROWS_WITH(import_text(replaced(kCwipc, "\"1\"", "\"../x\"")), ContainsSubstring("one folder"));
  CHECK_THROWS_WITH(import_text(replaced(kOpen3d, "0, 0, 0, 501, 0, 320, 240", "0, 320, 0, 501, 240, 0, 0")),
                    ContainsSubstring("cx cy 1"));
  CHECK_THROWS_WITH(import_text("a: &a [*a]"), ContainsSubstring("levels deep"));
  CHECK_THROWS_WITH(
      import_text(replaced(std::string(1000, 'x'), "x", "<a>") + replaced(std::string(1000, 'x'), "x", "</a>")),
      ContainsSubstring("levels deep"));
}

TEST_CASE("Poses of colour cameras and lenses from recordings merge, in either order or only when fusing") {
  const TemporaryFolder folder;
  std::array cameras = {kinect("a", 1), kinect("b", 2)};
  cameras[0].serial = "1", cameras[1].serial = "2";
  std::vector<Path> files = {folder.path / "poses.json", folder.path / "b.mkv", folder.path / "a.mkv"};
  write_file(files[0], kCwipc);
  write_mkv(files[1], cameras[1], {0});
  write_mkv(files[2], cameras[0], {0});
  write_partial_rig(folder.path / "rig.json", import_rig(std::span(files).first(1)));
  CHECK_THROWS_WITH(write_partial_rig(files[0], {}), ContainsSubstring("would be lost"));
  const Rig fused = open_capture(std::span(files).last(2))->rig();
  if (GENERATE(false, true)) std::ranges::reverse(files);
  for (const Rig& rig : {complete(import_rig(files)), fused}) {
    REQUIRE(rig.cameras.size() == 2);
    CHECK(rig.up == Vec3::UnitY());
    CHECK(rig.cameras[1].color_viewpoint().center_m.isApprox(Vec3(0.5f, 0, 0), 1e-5f));
    CHECK(std::abs(rig.cameras[1].depth.cx - cameras[1].depth.cx) < 1e-3f);
  }
}

}  // namespace vrecon::test
