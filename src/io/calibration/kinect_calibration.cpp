#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "io/calibration/calibration_formats.hpp"

namespace vrecon {
namespace {

/// A mode's image is a window into the whole sensor at some resolution.
struct Mode {
  std::string_view name;
  float sensor_width, sensor_height, left, top;
  int width, height;
};
constexpr std::array<Mode, 5> kDepthModes = {{{"NFOV_UNBINNED", 1024, 1024, 192, 180, 640, 576},
                                              {"NFOV_2X2BINNED", 512, 512, 96, 90, 320, 288},
                                              {"WFOV_UNBINNED", 1024, 1024, 0, 0, 1024, 1024},
                                              {"WFOV_2X2BINNED", 512, 512, 0, 0, 512, 512},
                                              {"PASSIVE_IR", 1024, 1024, 0, 0, 1024, 1024}}};
constexpr std::array<Mode, 6> kColorModes = {{{"720P", 1280, 960, 0, 120, 1280, 720},
                                              {"1080P", 1920, 1440, 0, 180, 1920, 1080},
                                              {"1440P", 2560, 1920, 0, 240, 2560, 1440},
                                              {"1536P", 2048, 1536, 0, 0, 2048, 1536},
                                              {"2160P", 3840, 2880, 0, 360, 3840, 2160},
                                              {"3072P", 4096, 3072, 0, 0, 4096, 3072}}};

/// ModelParameters holds cx, cy, fx and fy, and then these.
constexpr std::array kTerms = {&Distortion::k1, &Distortion::k2,   &Distortion::k3,   &Distortion::k4, &Distortion::k5,
                               &Distortion::k6, &Distortion::codx, &Distortion::cody, &Distortion::p2, &Distortion::p1};

const Mode& mode_named(std::span<const Mode> modes, std::string name, const char* kind) {
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return char(std::toupper(c)); });
  const auto found = std::ranges::find(modes, name, &Mode::name);
  if (found != modes.end()) return *found;
  throw Error("the {} mode is {:.40?}; expected one of {}", kind, name,
              fmt::join(modes | std::views::transform(&Mode::name), ", "));
}

Lens parse_lens(const JsonField& camera, const Mode& mode, bool is_color) {
  const JsonField intrinsics = camera.at("Intrinsics", "the lens"),
                  list = intrinsics.at("ModelParameters", "14 numbers");
  std::vector<float> p = numbers_of(list);
  if (p.size() < 14 || p.size() > 15) list.refuse("14 or 15 numbers");
  const auto side = [&](const char* key) { return camera.at(key, "a number of pixels").number(); };
  if (is_color && side("SensorWidth") * 9 == side("SensorHeight") * 16) p[1] = 0.75f * p[1] + 0.125f, p[3] *= 0.75f;
  Lens lens{mode.width,
            mode.height,
            p[2] * mode.sensor_width,
            p[3] * mode.sensor_height,
            p[0] * mode.sensor_width - mode.left - 0.5f,
            p[1] * mode.sensor_height - mode.top - 0.5f};
  for (std::size_t i = 0; i < kTerms.size(); ++i) lens.distortion.*kTerms[i] = p[4 + i];
  const JsonField model = intrinsics.at("ModelType", "the lens model");
  if (model.value == "CALIBRATION_LensDistortionModelRational6KT") {
    lens.distortion.model = LensModel::kRational6kt;
  } else if (model.value != "CALIBRATION_LensDistortionModelBrownConrady") {
    model.refuse("the model BrownConrady or Rational6KT");
  }
  return lens;
}

JsonField camera_at(const JsonField& cameras, const std::string& place) {
  for (const JsonField& camera : cameras.items()) {
    if (camera.at("Location", "the camera's place").value == "CALIBRATION_CameraLocation" + place) return camera;
  }
  throw Error("{} has no camera whose Location ends in {}", cameras.name, place);
}

Pose pose_of(const JsonField& camera) {
  const JsonField pose = camera.at("Rt", "a rotation and a translation");
  return checked_pose(pose.at("Rotation", "9 numbers"), pose.at("Translation", "3 numbers"));
}

Json to_json(const Lens& lens, const Mode& mode, const Pose& pose, const std::string& place) {
  Json parameters = {(lens.cx + 0.5f + mode.left) / mode.sensor_width, (lens.cy + 0.5f + mode.top) / mode.sensor_height,
                     lens.fx / mode.sensor_width, lens.fy / mode.sensor_height};
  for (const auto term : kTerms) parameters.push_back(lens.distortion.*term);
  const Eigen::Matrix3f by_rows = pose.linear().transpose();
  const Vec3 shift = pose.translation();
  return {{"Intrinsics",
           {{"ModelParameterCount", 14},
            {"ModelParameters", parameters},
            {"ModelType", "CALIBRATION_LensDistortionModelBrownConrady"}}},
          {"Location", "CALIBRATION_CameraLocation" + place},
          {"Rt",
           {{"Rotation", std::vector(by_rows.data(), by_rows.data() + 9)},
            {"Translation", {shift.x(), shift.y(), shift.z()}}}},
          {"SensorHeight", int(mode.sensor_height)},
          {"SensorWidth", int(mode.sensor_width)}};
}

}  // namespace

PartialRig parse_kinect(const JsonField& root, const KinectModes& modes) {
  const JsonField cameras =
      root.at("CalibrationInformation", "a Kinect's calibration").at("Cameras", "a list of cameras");
  const JsonField depth = camera_at(cameras, "D0"), color = camera_at(cameras, "PV0");
  PartialRig facts{{{.depth_unit_m = 0.001f, .color_from_depth = pose_of(color) * pose_of(depth).inverse()}}};
  if (modes.depth.empty()) {
    facts.notes.emplace_back("a Kinect's depth lens depends on its mode; give --depth-mode, such as NFOV_UNBINNED");
  } else {
    facts.cameras[0].depth = parse_lens(depth, mode_named(kDepthModes, modes.depth, "depth"), false);
  }
  if (modes.color.empty()) {
    facts.notes.emplace_back(
        "a Kinect's colour lens (color) is unknown without its mode; give --color-mode, such as 720P");
  } else {
    facts.cameras[0].color = parse_lens(color, mode_named(kColorModes, modes.color, "colour"), true);
  }
  return facts;
}

std::string kinect_calibration_json(const Camera& camera) {
  const Json cameras = {to_json(camera.depth, kDepthModes[0], Pose::Identity(), "D0"),
                        to_json(camera.color_lens(), kColorModes[0], camera.color_from_depth, "PV0")};
  return Json{{"CalibrationInformation", {{"Cameras", cameras}}}}.dump();
}

}  // namespace vrecon
