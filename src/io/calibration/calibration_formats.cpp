#include "io/calibration/calibration_formats.hpp"

#include <algorithm>

#include "io/calibration/calibration_fields.hpp"

namespace vrecon {
namespace {

Pose parse_pose(const JsonField& field, Eigen::StorageOptions order) {
  Eigen::Matrix4f matrix(numbers_of(field, 16).data());
  if (order == Eigen::RowMajor) matrix.transposeInPlace();
  return checked_pose(matrix, field);
}

std::optional<JsonField> find_any(const JsonField& object, std::initializer_list<std::string> keys) {
  for (const std::string& key : keys) {
    if (std::optional<JsonField> field = object.find(key)) return field;
  }
  return std::nullopt;
}

/// Returns the lens of a 3 x 3 camera matrix, without its image size and distortion.
Lens parse_camera_matrix(const JsonField& field, Eigen::StorageOptions order) {
  constexpr float kMostRelativeSkew = 1e-3f;  // A Lens has no skew, so only a negligible one is accepted.
  const bool row_major = order == Eigen::RowMajor;
  Eigen::Matrix3f k(numbers_of(field, 9).data());
  if (row_major) k.transposeInPlace();
  const Lens lens{.fx = k(0, 0), .fy = k(1, 1), .cx = k(0, 2), .cy = k(1, 2)};
  const bool is_skewed = std::abs(k(0, 1)) > kMostRelativeSkew * lens.fx;
  if (!(lens.fx > 0 && lens.fy > 0) || k.row(2) != Eigen::RowVector3f::UnitZ() || is_skewed)
    field.refuse(row_major ? "fx 0 cx, 0 fy cy, 0 0 1" : "fx 0 0, 0 fy 0, cx cy 1");
  return lens;
}

void set_size(Lens& lens, const JsonField& pair) {
  if (!pair.value.is_array() || pair.value.size() != 2) pair.refuse("a width and a height");
  lens.width = pair.item(0).whole_number();
  lens.height = pair.item(1).whole_number();
}

/// OpenCV lists k1 k2 p1 p2, then perhaps k3, then perhaps k4 k5 k6. Longer lists go on with four thin-prism and two
/// tilt terms, which must be 0.
Distortion opencv_distortion(const JsonField& field) {
  constexpr std::array<std::size_t, 6> kKnownLengths = {0, 4, 5, 8, 12, 14};
  constexpr int kSupportedTerms = 8;
  std::vector<float> d = numbers_of(field);
  const bool has_known_length = std::ranges::count(kKnownLengths, d.size()) > 0;
  d.resize(kKnownLengths.back());
  if (!has_known_length || std::any_of(d.begin() + kSupportedTerms, d.end(), [](float term) { return term != 0; }))
    field.refuse("4, 5 or 8 terms; thin-prism and tilt terms are not supported");
  return {.k1 = d[0], .k2 = d[1], .p1 = d[2], .p2 = d[3], .k3 = d[4], .k4 = d[5], .k5 = d[6], .k6 = d[7]};
}

Distortion fisheye_distortion(const JsonField& field) {
  const std::vector<float> d = numbers_of(field, 4);
  return {.k1 = d[0], .k2 = d[1], .k3 = d[2], .k4 = d[3], .model = LensModel::kEquidistant};
}

Distortion named_distortion(const JsonField& model, const JsonField& terms) {
  if (model.value == "equidistant" || model.value == "equi" || model.value == "fisheye")
    return fisheye_distortion(terms);
  if (model.value == "fov") return {.k1 = numbers_of(terms, 1)[0], .model = LensModel::kFov};
  if (model.value != "radtan" && model.value != "plumb_bob" && model.value != "rational_polynomial")
    model.refuse("radtan, plumb_bob, rational_polynomial, equidistant, fov or none");
  return opencv_distortion(terms);
}

/// Returns the lens of a camera matrix and its distortion terms. The image size and the model stand in `root`.
Lens opencv_lens(const JsonField& root, const JsonField& matrix, const std::optional<JsonField>& terms) {
  Lens lens = parse_camera_matrix(matrix, Eigen::RowMajor);
  if (const auto size = find_any(root, {"image_size", "imageSize", "cameraResolution"})) set_size(lens, *size);
  const auto width = find_any(root, {"image_width", "imageWidth", "width"});
  const auto height = find_any(root, {"image_height", "imageHeight", "height"});
  if (width && height) {
    lens.width = width->whole_number();
    lens.height = height->whole_number();
  }
  if (!terms) return lens;
  const auto model = root.find("distortion_model"), fisheye = root.find("fisheye_model");
  if (model) {
    lens.distortion = named_distortion(*model, *terms);
  } else if (fisheye && fisheye->number() != 0) {
    lens.distortion = fisheye_distortion(*terms);
  } else {
    lens.distortion = opencv_distortion(*terms);
  }
  return lens;
}

/// Reads OpenCV's stereo calibration. The lenses and the pose may stand in two files, so either may be missing here.
PartialRig parse_opencv_stereo(const JsonField& root) {
  PartialRig rig{.cameras = {{.name = "cam0"}, {.name = "cam1"}}};
  for (int c = 0; c < 2; ++c) {
    const std::string n = std::to_string(c + 1);
    if (const auto matrix = find_any(root, {"M" + n, "K" + n, "cameraMatrix" + n})) {
      rig.cameras[c].depth = opencv_lens(root, *matrix, find_any(root, {"D" + n, "distCoeffs" + n}));
    }
  }
  if (const auto rotation = root.find("R"), translation = root.find("T"); rotation && translation) {
    rig.cameras[0].world_from_depth = Pose::Identity();
    rig.cameras[1].world_from_depth = checked_pose(*rotation, *translation).inverse();
    rig.add_note(fmt::format(
        "T is in the unit of the chessboard's squares, and is taken as metres: the cameras are {:g} m apart",
        Vec3(numbers_of(*translation, 3).data()).norm()));
  }
  return rig;
}

Lens open3d_lens(const JsonField& intrinsic) {
  Lens lens = parse_camera_matrix(intrinsic.at("intrinsic_matrix", "9 numbers"), Eigen::ColMajor);
  lens.width = intrinsic.at("width", "a number of pixels").whole_number();
  lens.height = intrinsic.at("height", "a number of pixels").whole_number();
  return lens;
}

/// Reads either bare intrinsics, or intrinsics together with an extrinsic matrix.
PartialCamera open3d_camera(const JsonField& field) {
  if (field.find("intrinsic_matrix")) return {.depth_unit_m = open3d_depth_unit_m(field), .depth = open3d_lens(field)};
  const Pose camera_from_world = parse_pose(field.at("extrinsic", "16 numbers"), Eigen::ColMajor);
  return {.world_from_depth = camera_from_world.inverse(), .depth = open3d_lens(field.at("intrinsic", "the lens"))};
}

Lens kalibr_lens(const JsonField& camera) {
  if (const JsonField model = camera.at("camera_model", "pinhole"); model.value != "pinhole") model.refuse("pinhole");
  const std::vector<float> k = numbers_of(camera.at("intrinsics", "fx, fy, cx and cy"), 4);
  Lens lens{.fx = k[0], .fy = k[1], .cx = k[2], .cy = k[3]};
  set_size(lens, camera.at("resolution", "a width and a height"));
  if (const JsonField model = camera.at("distortion_model", "radtan, equidistant, fov or none");
      model.value != "none") {
    lens.distortion = named_distortion(model, camera.at("distortion_coeffs", "the model's terms"));
  }
  return lens;
}

/// Returns the pose of a Kalibr camera after the first. The file relates it to the camera before it or to an IMU.
std::optional<Pose> kalibr_pose(const JsonField& camera, const JsonField& first_camera,
                                const std::optional<Pose>& world_from_previous) {
  const auto camera_from_previous = camera.find("T_cn_cnm1");
  if (camera_from_previous && world_from_previous)
    return *world_from_previous * parse_pose(*camera_from_previous, Eigen::RowMajor).inverse();
  const auto camera_from_imu = camera.find("T_cam_imu"), world_from_imu = first_camera.find("T_cam_imu");
  if (!camera_from_imu || !world_from_imu) return std::nullopt;
  return parse_pose(*world_from_imu, Eigen::RowMajor) * parse_pose(*camera_from_imu, Eigen::RowMajor).inverse();
}

/// Returns whether the pose that cwipc gives for a camera is that of its colour sensor. For a Kinect it always is.
bool cwipc_places_color(const JsonField& camera, const JsonField& root) {
  const std::optional<JsonField> own_type = camera.find("type");
  const JsonField type = own_type ? *own_type : root.at("type", "kinect or realsense");
  const std::string type_text = type.value.dump(-1, ' ', true, Json::error_handler_t::replace);
  if (type_text.find("realsense") == std::string::npos) return true;

  // For a RealSense it depends on a setting, which versions of cwipc keep in different sections.
  for (const char* section : {"filtering", "system"}) {
    const auto settings = root.find(section);
    if (!settings) continue;
    if (const auto mapped = settings->find("map_color_to_depth")) return mapped->value == 0 || mapped->value == false;
  }
  return true;
}

}  // namespace

PartialRig parse_opencv(const JsonField& root) {
  if (find_any(root, {"M2", "K2", "cameraMatrix2", "R2"})) return parse_opencv_stereo(root);
  const auto matrix = find_any(
      root, {"camera_matrix", "cameraMatrix", "Camera_Matrix", "intrinsic", "intrinsics", "K", "M", "M1", "K1"});
  if (!matrix) return {};
  const auto terms = find_any(root, {"distortion_coefficients", "Distortion_Coefficients", "distCoeffs", "dist_coeffs",
                                     "dist_coeff", "distortion", "dist", "D", "D1"});
  PartialRig rig{.cameras = {{.depth = opencv_lens(root, *matrix, terms)}}};
  // Distortion under an unknown key would otherwise be lost without a word.
  for (const auto& [key, value] : root.value.items()) {
    if (!terms && (key.find("dist") != std::string::npos || key.find("Dist") != std::string::npos)) {
      throw Error("{:.60?} may hold the lens's distortion; expected that under the key distortion_coefficients", key);
    }
  }
  if (root.find("R")) rig.add_note("R and t are left out, since such a file does not say which way they point");
  return rig;
}

std::optional<float> open3d_depth_unit_m(const JsonField& root) {
  const std::optional<JsonField> scale = root.find("depth_scale");
  if (!scale) return std::nullopt;
  if (!(scale->number() >= 1)) scale->refuse("the steps of the depth image in a metre, such as 1000");
  return 1 / scale->number();
}

PartialRig parse_open3d(const JsonField& root) {
  const auto list = root.find("parameters");
  PartialRig rig;
  for (const JsonField& camera : list ? list->items() : std::vector{root}) rig.cameras.push_back(open3d_camera(camera));
  return rig;
}

PartialRig parse_kalibr(const JsonField& root) {
  PartialRig rig;
  std::optional<Pose> world_from_camera = Pose::Identity();
  while (true) {
    const std::string name = fmt::format("cam{}", rig.cameras.size());
    const std::optional<JsonField> camera = root.find(name);
    if (!camera) break;
    if (!rig.cameras.empty()) world_from_camera = kalibr_pose(*camera, root.at("cam0", "a camera"), world_from_camera);
    rig.cameras.push_back({.name = name, .world_from_depth = world_from_camera, .depth = kalibr_lens(*camera)});
  }
  std::size_t listed = 0;
  for (const auto& [key, value] : root.value.items()) {
    if (key.starts_with("cam") && value.is_object()) ++listed;
  }
  if (listed != rig.cameras.size())
    throw Error("cam{} is missing; expected cam0, cam1 and so on, without a gap", rig.cameras.size());
  return rig;
}

PartialRig parse_cwipc(const JsonField& root) {
  PartialRig rig{.up = Vec3::UnitY()};
  for (const JsonField& camera : root.at("camera", "a list of cameras").items()) {
    const std::string serial = parse_name(camera.at("serial", "the camera's serial number"));
    if (const auto disabled = camera.find("disabled"); disabled && disabled->value == true) {
      rig.notes.push_back({WarningCode::kMissingCamera, serial + " is disabled, and left out", serial});
      continue;
    }
    rig.cameras.push_back({.name = serial,
                           .serial = serial,
                           .world_from_depth = parse_pose(camera.at("trafo", "4 rows of 4 numbers"), Eigen::RowMajor),
                           .pose_of_color = cwipc_places_color(camera, root)});
  }
  return rig;
}

PartialRig parse_panoptic(const JsonField& root) {
  constexpr float kCentimetre = 0.01f;
  PartialRig rig{.up = -Vec3::UnitY()};
  for (const JsonField& camera : root.at("cameras", "a list of cameras").items()) {
    Lens lens = parse_camera_matrix(camera.at("K", "3 rows of 3 numbers"), Eigen::RowMajor);
    set_size(lens, camera.at("resolution", "a width and a height"));
    lens.distortion = opencv_distortion(camera.at("distCoef", "5 numbers"));
    const Pose camera_from_world =
        checked_pose(camera.at("R", "3 rows of 3 numbers"), camera.at("t", "3 numbers"), kCentimetre);
    rig.cameras.push_back({.name = parse_name(camera.at("name", "the camera's name")),
                           .world_from_depth = camera_from_world.inverse(),
                           .depth = lens});
  }
  return rig;
}

}  // namespace vrecon
