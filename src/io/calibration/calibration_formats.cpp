#include "io/calibration/calibration_formats.hpp"

#include <algorithm>

namespace vrecon {
namespace {

Eigen::Matrix4f by_columns(const JsonField& field) { return Eigen::Matrix4f(numbers_of(field, 16).data()); }
Pose pose_by_rows(const JsonField& field) { return checked_pose(by_columns(field).transpose(), field); }

std::optional<JsonField> find_any(const JsonField& object, std::initializer_list<std::string> keys) {
  for (const std::string& key : keys) {
    if (std::optional<JsonField> field = object.find(key)) return field;
  }
  return std::nullopt;
}

Lens lens_of(const JsonField& field, bool by_rows) {
  Eigen::Matrix3f k(numbers_of(field, 9).data());
  if (by_rows) k.transposeInPlace();
  if (!(k(0, 0) > 0 && k(1, 1) > 0) || k.row(2) != Eigen::RowVector3f::UnitZ() || std::abs(k(0, 1)) > 1e-3f * k(0, 0)) {
    field.refuse(by_rows ? "fx 0 cx, 0 fy cy, 0 0 1" : "fx 0 0, 0 fy 0, cx cy 1");
  }
  return {0, 0, k(0, 0), k(1, 1), k(0, 2), k(1, 2)};
}

void set_size(Lens& lens, const JsonField& pair) {
  if (!pair.value.is_array() || pair.value.size() != 2) pair.refuse("a width and a height");
  lens.width = pair.item(0).whole_number();
  lens.height = pair.item(1).whole_number();
}

/// k1 k2 p1 p2, then perhaps k3, then perhaps k4 k5 k6.
Distortion opencv_distortion(const JsonField& field) {
  std::vector<float> d = numbers_of(field);
  const bool known = d.empty() || d.size() == 4 || d.size() == 5 || d.size() == 8 || d.size() == 12 || d.size() == 14;
  d.resize(14);
  if (!known || std::any_of(d.begin() + 8, d.end(), [](float term) { return term != 0; }))
    field.refuse("4, 5 or 8 terms; thin-prism and tilt terms are not supported");
  return {d[0], d[1], d[2], d[3], d[4], d[5], d[6], d[7]};
}

Distortion fisheye_distortion(const JsonField& field) {
  const std::vector<float> d = numbers_of(field, 4);
  return {.k1 = d[0], .k2 = d[1], .k3 = d[2], .k4 = d[3], .model = LensModel::kEquidistant};
}

/// By the names that Kalibr and ROS use.
Distortion named_distortion(const JsonField& model, const JsonField& terms) {
  if (model.value == "equidistant" || model.value == "equi" || model.value == "fisheye")
    return fisheye_distortion(terms);
  if (model.value == "fov") return {.k1 = numbers_of(terms, 1)[0], .model = LensModel::kFov};
  if (model.value != "radtan" && model.value != "plumb_bob" && model.value != "rational_polynomial")
    model.refuse("radtan, plumb_bob, rational_polynomial, equidistant, fov or none");
  return opencv_distortion(terms);
}

Lens opencv_lens(const JsonField& root, const JsonField& matrix, const std::optional<JsonField>& terms) {
  Lens lens = lens_of(matrix, true);
  const auto width = find_any(root, {"image_width", "imageWidth", "width"}),
             height = find_any(root, {"image_height", "imageHeight", "height"});
  if (const auto size = find_any(root, {"image_size", "imageSize", "cameraResolution"})) set_size(lens, *size);
  if (width && height) lens.width = width->whole_number(), lens.height = height->whole_number();
  if (!terms) return lens;
  const auto model = root.find("distortion_model"), fisheye = root.find("fisheye_model");
  if (model) {
    lens.distortion = named_distortion(*model, *terms);
  } else {
    lens.distortion = fisheye && fisheye->number() != 0 ? fisheye_distortion(*terms) : opencv_distortion(*terms);
  }
  return lens;
}

/// The pair of OpenCV's stereo calibration, whose lenses and pose may stand in two files.
PartialRig parse_opencv_stereo(const JsonField& root) {
  PartialRig facts{{{"cam0"}, {"cam1"}}};
  for (int c = 0; c < 2; ++c) {
    const std::string n = std::to_string(c + 1);
    if (const auto matrix = find_any(root, {"M" + n, "K" + n, "cameraMatrix" + n})) {
      facts.cameras[c].depth = opencv_lens(root, *matrix, find_any(root, {"D" + n, "distCoeffs" + n}));
    }
  }
  if (const auto rotation = root.find("R"), translation = root.find("T"); rotation && translation) {
    facts.cameras[0].world_from_depth = Pose::Identity();
    facts.cameras[1].world_from_depth = checked_pose(*rotation, *translation).inverse();
    facts.notes.push_back(fmt::format(
        "T is in the unit of the chessboard's squares, and is taken as metres: the cameras are {:g} m apart",
        Vec3(numbers_of(*translation, 3).data()).norm()));
  }
  return facts;
}

Lens open3d_lens(const JsonField& intrinsic) {
  Lens lens = lens_of(intrinsic.at("intrinsic_matrix", "9 numbers"), false);
  lens.width = intrinsic.at("width", "a number of pixels").whole_number();
  lens.height = intrinsic.at("height", "a number of pixels").whole_number();
  return lens;
}

PartialCamera open3d_camera(const JsonField& field) {
  if (field.find("intrinsic_matrix")) return {.depth_unit_m = open3d_depth_unit_m(field), .depth = open3d_lens(field)};
  const JsonField extrinsic = field.at("extrinsic", "16 numbers");
  return {.world_from_depth = checked_pose(by_columns(extrinsic), extrinsic).inverse(),
          .depth = open3d_lens(field.at("intrinsic", "the lens"))};
}

Lens kalibr_lens(const JsonField& camera) {
  if (const JsonField model = camera.at("camera_model", "pinhole"); model.value != "pinhole") model.refuse("pinhole");
  const std::vector<float> k = numbers_of(camera.at("intrinsics", "fx, fy, cx and cy"), 4);
  Lens lens{0, 0, k[0], k[1], k[2], k[3]};
  set_size(lens, camera.at("resolution", "a width and a height"));
  if (const JsonField model = camera.at("distortion_model", "radtan, equidistant, fov or none");
      model.value != "none") {
    lens.distortion = named_distortion(model, camera.at("distortion_coeffs", "the model's terms"));
  }
  return lens;
}

/// Whether a RealSense's pose is its colour camera's. The setting has moved between versions.
bool cwipc_places_color(const JsonField& root) {
  for (const char* section : {"filtering", "system"}) {
    const auto settings = root.find(section);
    if (const auto mapped = settings ? settings->find("map_color_to_depth") : std::nullopt)
      return mapped->value == 0 || mapped->value == false;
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
  PartialRig facts{{{.depth = opencv_lens(root, *matrix, terms)}}};
  for (const auto& [key, value] : root.value.items()) {
    if (!terms && (key.find("dist") != std::string::npos || key.find("Dist") != std::string::npos)) {
      throw Error("{:.60?} may hold the lens's distortion; expected that under the key distortion_coefficients", key);
    }
  }
  if (root.find("R"))
    facts.notes.emplace_back("R and t are left out, since such a file does not say which way they point");
  return facts;
}

std::optional<float> open3d_depth_unit_m(const JsonField& root) {
  const std::optional<JsonField> scale = root.find("depth_scale");
  if (!scale) return std::nullopt;
  if (!(scale->number() >= 1)) scale->refuse("the steps of the depth image in a metre, such as 1000");
  return 1 / scale->number();
}

PartialRig parse_open3d(const JsonField& root) {
  const auto list = root.find("parameters");
  PartialRig facts;
  for (const JsonField& camera : list ? list->items() : std::vector{root})
    facts.cameras.push_back(open3d_camera(camera));
  return facts;
}

PartialRig parse_kalibr(const JsonField& root) {
  PartialRig facts;
  std::optional<Pose> world_from_last = Pose::Identity();
  for (std::string name = "cam0"; const auto camera = root.find(name);
       name = fmt::format("cam{}", facts.cameras.size())) {
    const auto from_last = camera->find("T_cn_cnm1"), from_imu = camera->find("T_cam_imu"),
               first_from_imu = root.at("cam0", "").find("T_cam_imu");
    if (!facts.cameras.empty()) {
      if (from_last && world_from_last) {
        world_from_last = *world_from_last * pose_by_rows(*from_last).inverse();
      } else if (from_imu && first_from_imu) {
        world_from_last = pose_by_rows(*first_from_imu) * pose_by_rows(*from_imu).inverse();
      } else {
        world_from_last.reset();
      }
    }
    facts.cameras.push_back({.name = name, .world_from_depth = world_from_last, .depth = kalibr_lens(*camera)});
  }
  std::size_t named = 0;
  for (const auto& [key, value] : root.value.items()) named += std::size_t(key.starts_with("cam") && value.is_object());
  if (named != facts.cameras.size())
    throw Error("cam{} is missing; expected cam0, cam1 and so on, without a gap", facts.cameras.size());
  return facts;
}

PartialRig parse_cwipc(const JsonField& root) {
  PartialRig facts{.up = Vec3::UnitY()};
  for (const JsonField& camera : root.at("camera", "a list of cameras").items()) {
    const std::string serial = parse_name(camera.at("serial", "the camera's serial number"));
    if (const auto disabled = camera.find("disabled"); disabled && disabled->value == true) {
      facts.notes.push_back(serial + " is disabled, and left out");
      continue;
    }
    const auto own_type = camera.find("type");
    const bool kinect = (own_type ? *own_type : root.at("type", "kinect or realsense"))
                            .value.dump(-1, ' ', true, Json::error_handler_t::replace)
                            .find("realsense") == std::string::npos;
    facts.cameras.push_back({.name = serial,
                             .serial = serial,
                             .world_from_depth = pose_by_rows(camera.at("trafo", "4 rows of 4 numbers")),
                             .pose_of_color = kinect || cwipc_places_color(root)});
  }
  return facts;
}

PartialRig parse_panoptic(const JsonField& root) {
  constexpr float kCentimetre = 0.01f;
  PartialRig facts{.up = -Vec3::UnitY()};
  for (const JsonField& camera : root.at("cameras", "a list of cameras").items()) {
    Lens lens = lens_of(camera.at("K", "3 rows of 3 numbers"), true);
    set_size(lens, camera.at("resolution", "a width and a height"));
    lens.distortion = opencv_distortion(camera.at("distCoef", "5 numbers"));
    const Pose camera_from_world =
        checked_pose(camera.at("R", "3 rows of 3 numbers"), camera.at("t", "3 numbers"), kCentimetre);
    facts.cameras.push_back({.name = parse_name(camera.at("name", "the camera's name")),
                             .world_from_depth = camera_from_world.inverse(),
                             .depth = lens});
  }
  return facts;
}

}  // namespace vrecon
