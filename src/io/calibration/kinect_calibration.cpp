#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "io/calibration/calibration_fields.hpp"
#include "io/calibration/calibration_formats.hpp"

namespace vrecon {
namespace {

struct Size {
  int width = 0, height = 0;
};

/// A camera mode scales the whole sensor to some resolution, and crops its image out of that. All are in pixels.
struct Mode {
  std::string_view name;
  Size sensor;
  float left = 0, top = 0;  ///< The image starts this far from the sensor's corner.
  Size image;
};

constexpr std::array<Mode, 5> kDepthModes = {{
    {.name = "NFOV_UNBINNED", .sensor = {1024, 1024}, .left = 192, .top = 180, .image = {640, 576}},
    {.name = "NFOV_2X2BINNED", .sensor = {512, 512}, .left = 96, .top = 90, .image = {320, 288}},
    {.name = "WFOV_UNBINNED", .sensor = {1024, 1024}, .image = {1024, 1024}},
    {.name = "WFOV_2X2BINNED", .sensor = {512, 512}, .image = {512, 512}},
    {.name = "PASSIVE_IR", .sensor = {1024, 1024}, .image = {1024, 1024}},
}};

constexpr std::array<Mode, 6> kColorModes = {{
    {.name = "720P", .sensor = {1280, 960}, .top = 120, .image = {1280, 720}},
    {.name = "1080P", .sensor = {1920, 1440}, .top = 180, .image = {1920, 1080}},
    {.name = "1440P", .sensor = {2560, 1920}, .top = 240, .image = {2560, 1440}},
    {.name = "1536P", .sensor = {2048, 1536}, .image = {2048, 1536}},
    {.name = "2160P", .sensor = {3840, 2880}, .top = 360, .image = {3840, 2160}},
    {.name = "3072P", .sensor = {4096, 3072}, .image = {4096, 3072}},
}};

/// A lens's "ModelParameters" start with cx, cy, fx and fy, as shares of the whole sensor's width and height, measured
/// from its corner. The distortion terms follow in the order of kTerms.
constexpr std::size_t kFirstTerm = 4;
constexpr std::array kTerms = {&Distortion::k1, &Distortion::k2,   &Distortion::k3,   &Distortion::k4, &Distortion::k5,
                               &Distortion::k6, &Distortion::codx, &Distortion::cody, &Distortion::p2, &Distortion::p1};

const Mode& mode_named(std::span<const Mode> modes, std::string name, const char* kind) {
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return char(std::toupper(c)); });
  const auto found = std::ranges::find(modes, name, &Mode::name);
  if (found != modes.end()) return *found;
  throw Error("the {} mode is {:.40?}; expected one of {}", kind, name,
              fmt::join(modes | std::views::transform(&Mode::name), ", "));
}

Lens parse_kinect_lens(const JsonField& camera, const Mode& mode, bool is_color) {
  const JsonField intrinsics = camera.at("Intrinsics", "the lens"),
                  list = intrinsics.at("ModelParameters", "14 numbers");
  const std::vector<float> parameters = numbers_of(list);
  if (parameters.size() < 14 || parameters.size() > 15) list.refuse("14 or 15 numbers");
  const float cx = parameters[0], fx = parameters[2];
  float cy = parameters[1], fy = parameters[3];
  const auto side = [&](const char* key) { return camera.at(key, "a number of pixels").number(); };
  if (is_color && side("SensorWidth") * 9 == side("SensorHeight") * 16) {
    // This colour camera was calibrated at 16:9, which covers the middle three quarters of the 4:3 sensor's height.
    cy = 0.75f * cy + 0.125f;
    fy *= 0.75f;
  }
  // A Lens measures from the first pixel's centre, which is half a pixel from its corner.
  const auto sensor_width = float(mode.sensor.width), sensor_height = float(mode.sensor.height);
  Lens lens{.width = mode.image.width,
            .height = mode.image.height,
            .fx = fx * sensor_width,
            .fy = fy * sensor_height,
            .cx = cx * sensor_width - mode.left - 0.5f,
            .cy = cy * sensor_height - mode.top - 0.5f};
  for (std::size_t i = 0; i < kTerms.size(); ++i) lens.distortion.*kTerms[i] = parameters[kFirstTerm + i];
  const JsonField model = intrinsics.at("ModelType", "the lens model");
  if (model.value == "CALIBRATION_LensDistortionModelRational6KT") {
    lens.distortion.model = LensModel::kRational6kt;
  } else if (model.value != "CALIBRATION_LensDistortionModelBrownConrady") {
    model.refuse("the model BrownConrady or Rational6KT");
  }
  return lens;
}

/// Returns the camera at a location: "D0" is the depth camera, and "PV0" the colour camera.
JsonField camera_at(const JsonField& cameras, const std::string& place) {
  for (const JsonField& camera : cameras.items()) {
    if (camera.at("Location", "the camera's place").value == "CALIBRATION_CameraLocation" + place) return camera;
  }
  throw Error("{} has no camera whose Location ends in {}", cameras.name, place);
}

Pose camera_from_device(const JsonField& camera) {
  const JsonField pose = camera.at("Rt", "a rotation and a translation");
  return checked_pose(pose.at("Rotation", "9 numbers"), pose.at("Translation", "3 numbers"));
}

/// Returns one camera's entry, from which parse_kinect_lens and camera_from_device would read this lens and pose.
Json to_json(const Lens& lens, const Mode& mode, const Pose& pose, const std::string& place) {
  const auto sensor_width = float(mode.sensor.width), sensor_height = float(mode.sensor.height);
  Json parameters = {(lens.cx + 0.5f + mode.left) / sensor_width, (lens.cy + 0.5f + mode.top) / sensor_height,
                     lens.fx / sensor_width, lens.fy / sensor_height};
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
          {"SensorHeight", mode.sensor.height},
          {"SensorWidth", mode.sensor.width}};
}

}  // namespace

PartialRig parse_kinect(const JsonField& root, const KinectModes& modes) {
  const JsonField cameras =
      root.at("CalibrationInformation", "a Kinect's calibration").at("Cameras", "a list of cameras");
  const JsonField depth = camera_at(cameras, "D0"), color = camera_at(cameras, "PV0");
  const Pose color_from_depth = camera_from_device(color) * camera_from_device(depth).inverse();
  PartialRig rig{.cameras = {{.depth_unit_m = 0.001f, .color_from_depth = color_from_depth}}};
  if (modes.depth.empty()) {
    rig.add_note("a Kinect's depth lens is unknown without its mode; give the depth mode, such as NFOV_UNBINNED");
  } else {
    rig.cameras[0].depth = parse_kinect_lens(depth, mode_named(kDepthModes, modes.depth, "depth"), /*is_color=*/false);
  }
  if (modes.color.empty()) {
    rig.add_note("a Kinect's colour lens (color) is unknown without its mode; give the colour mode, such as 720P");
  } else {
    rig.cameras[0].color = parse_kinect_lens(color, mode_named(kColorModes, modes.color, "colour"), /*is_color=*/true);
  }
  return rig;
}

std::string kinect_calibration_json(const Camera& camera) {
  const Mode& color_mode = kColorModes[camera.color_lens().height == kColorModes[1].image.height ? 1 : 0];
  const Json cameras = {to_json(camera.depth, kDepthModes[0], Pose::Identity(), "D0"),
                        to_json(camera.color_lens(), color_mode, camera.color_from_depth, "PV0")};
  return Json{{"CalibrationInformation", {{"Cameras", cameras}}}}.dump();
}

}  // namespace vrecon
