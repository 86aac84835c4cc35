#include <algorithm>

#include "io/photos/photo_file.hpp"
#include "io/photos/photo_poses.hpp"
#include "io/text/json_field.hpp"

namespace vrecon {
namespace {

constexpr JsonLimits kLimits{.bytes = 32 << 20, .objects = 20000, .keys = 1000};

/// Looks up the values of a frame's lens, which stand in the frame itself or else at the top of the file.
struct LensFields {
  const JsonField& frame;
  const JsonField& root;

  std::optional<JsonField> find(std::string_view key) const {
    const std::optional<JsonField> own = frame.find(key);
    return own ? own : root.find(key);
  }
  float number_or(std::string_view key, float absent) const {
    const std::optional<JsonField> field = find(key);
    return field ? field->number() : absent;
  }

  /// Returns the focal length in pixels along the axis "x" or "y", which the file may give as a field of view.
  std::optional<float> focal_length(const std::string& axis, int side) const {
    if (const auto length = find("fl_" + axis)) return length->number();
    if (const auto angle = find("camera_angle_" + axis)) return float(side) / 2 / std::tan(angle->number() / 2);
    return std::nullopt;
  }
};

Distortion parse_distortion(const LensFields& fields) {
  if (const auto model = fields.find("camera_model")) {
    const Json known = {"OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "SIMPLE_RADIAL", "RADIAL"};
    if (std::ranges::find(known, model->value) == known.end()) model->refuse("a pinhole, radial or OPENCV lens");
  }
  for (const char* key : {"is_fisheye", "k4"}) {
    const auto field = fields.find(key);
    if (field && field->value != false && field->value != 0) field->refuse("a lens with only k1, k2, k3, p1 and p2");
  }
  return {.k1 = fields.number_or("k1", 0),
          .k2 = fields.number_or("k2", 0),
          .p1 = fields.number_or("p1", 0),
          .p2 = fields.number_or("p2", 0),
          .k3 = fields.number_or("k3", 0)};
}

Lens parse_lens(const LensFields& fields, const Path& photo) {
  Lens lens;
  if (const auto width = fields.find("w"), height = fields.find("h"); width && height) {
    lens = {.width = width->whole_number(), .height = height->whole_number()};
  } else {
    const Image<Vec3> image = read_photo(photo).color;
    lens = {.width = image.width, .height = image.height};
  }
  const std::optional<float> fx = fields.focal_length("x", lens.width), fy = fields.focal_length("y", lens.height);
  if (!fx && !fy) throw Error("{} has no focal length; expected fl_x or camera_angle_x", fields.frame.name);
  lens.fx = fx.value_or(fy.value_or(0));
  lens.fy = fy.value_or(lens.fx);
  // The file measures from the first pixel's corner, and a Lens from its centre.
  lens.cx = fields.number_or("cx", float(lens.width) / 2) - 0.5f;
  lens.cy = fields.number_or("cy", float(lens.height) / 2) - 0.5f;
  lens.distortion = parse_distortion(fields);
  return lens;
}

/// Returns world_from_camera. The file's camera axes are OpenGL's (x right, y up, z backward) and may be scaled, so
/// they are normalised, and y and z are reversed.
Eigen::Isometry3d parse_pose(const JsonField& field) {
  if (!field.value.is_array() || field.value.size() < 3 || field.value.size() > 4) field.refuse("4 rows of 4 numbers");
  Eigen::Matrix4d matrix = Eigen::Matrix4d::Identity();
  for (int r = 0; r < std::ssize(field.value); ++r) matrix.row(r) = field.item(r).numbers<4, double>();
  if (!matrix.row(3).head<3>().isZero(1e-4)) field.refuse("rows, with the translation in the last column");
  const Eigen::Matrix3d axes =
      matrix.topLeftCorner<3, 3>().colwise().normalized() * Eigen::DiagonalMatrix<double, 3>(1, -1, -1);
  if (!(axes.determinant() > 0.99)) field.refuse("a rotation, neither mirrored nor sheared");
  return Eigen::Translation3d(matrix.col(3).head<3>()) * Eigen::Quaterniond(axes).normalized();
}

Path parse_path(const JsonField& field) {
  if (!field.value.is_string()) field.refuse("a file's name, in quotes");
  auto text = field.value.get<std::string>();
  std::ranges::replace(text, '\\', '/');
  return Path(text).lexically_normal();
}

PosedFile parse_frame(const JsonField& frame, const JsonField& root, const Path& folder) {
  Path name = parse_path(frame.at("file_path", "the photo's name"));
  // Blender's synthetic scenes leave out the extension.
  const Path completed = name.string() + ".png";
  if (!is_regular_file(folder / name) && exists(folder / completed)) name = completed;
  PosedFile file{.photo = folder / name};
  file.camera = {.name = name.string(),
                 .lens = parse_lens({.frame = frame, .root = root}, file.photo),
                 .world_from_camera = parse_pose(frame.at("transform_matrix", "4 rows of 4 numbers"))};
  if (const auto mask = frame.find("mask_path")) file.mask = folder / parse_path(*mask);
  return file;
}

}  // namespace

std::vector<PosedFile> read_transforms(const Path& path) {
  std::vector<PosedFile> files;
  read_json(path, kLimits, [&](const JsonField& root) {
    for (const JsonField& frame : root.at("frames", "a list of frames").items())
      files.push_back(parse_frame(frame, root, path.parent_path()));
  });
  std::ranges::stable_sort(files, {}, [](const PosedFile& file) -> const std::string& { return file.camera.name; });
  return files;
}

}  // namespace vrecon
