#include <cmath>
#include <vrecon/core/error.hpp>
#include <vrecon/io/rig_file.hpp>

#include "io/json_field.hpp"

namespace vrecon {
namespace {

constexpr int kVersion = 1;
constexpr std::uintmax_t kMaxBytes = 1 << 20;
constexpr std::array<std::pair<std::string_view, float Distortion::*>, 8> kTerms = {{{"k1", &Distortion::k1},
                                                                                     {"k2", &Distortion::k2},
                                                                                     {"p1", &Distortion::p1},
                                                                                     {"p2", &Distortion::p2},
                                                                                     {"k3", &Distortion::k3},
                                                                                     {"k4", &Distortion::k4},
                                                                                     {"k5", &Distortion::k5},
                                                                                     {"k6", &Distortion::k6}}};

Distortion parse_distortion(const JsonField& field) {
  if (const auto model = field.find("model"); model && model->value != "rational")
    model->refuse("\"rational\" (OpenCV's model), or no model");
  Distortion distortion;
  for (const auto& [key, value] : field.value.items()) {
    if (key == "model") continue;
    const auto* term = std::ranges::find(kTerms, key, [](const auto& known) { return known.first; });
    if (term == kTerms.end())
      throw Error("{} has the unknown term \"{}\"; expected k1 to k6, p1 and p2", field.name, key);
    distortion.*term->second = field.at(key, "a number").number();
  }
  return distortion;
}

Lens parse_lens(const JsonField& field) {
  const auto pixels = [&](std::string_view key) { return field.at(key, "a number of pixels"); };
  Lens lens{pixels("width").whole_number(), pixels("height").whole_number(), pixels("fx").number(),
            pixels("fy").number(),          pixels("cx").number(),           pixels("cy").number()};
  if (const auto distortion = field.find("distortion")) lens.distortion = parse_distortion(*distortion);
  for (const auto& [key, member] : kTerms) {
    if (const auto stray = field.find(key)) stray->refuse("it inside \"distortion\"");
  }
  return lens;
}

Pose parse_pose(const JsonField& field) {
  if (!field.value.is_array() || field.value.size() != 4) field.refuse("4 rows of 4 numbers");
  Eigen::Matrix4f matrix;
  for (int r = 0; r < 4; ++r) matrix.row(r) = field.item(r).numbers<4>();
  const Eigen::Vector4f last = Eigen::Vector4f::UnitW();
  if (!matrix.row(3).transpose().isApprox(last, 1e-4f)) {
    throw Error("{} has the last row [{:g}, {:g}, {:g}, {:g}]; expected [0, 0, 0, 1]{}", field.name, matrix(3, 0),
                matrix(3, 1), matrix(3, 2), matrix(3, 3),
                matrix.col(3).isApprox(last, 1e-4f)
                    ? ". It is transposed: write the matrix by rows, with the translation in the last column"
                    : "");
  }
  Pose pose(matrix);
  pose.makeAffine();
  return pose;
}

Camera parse_camera(const Json& value, std::size_t index) {
  const std::string place = fmt::format("cameras[{}]", index);
  const JsonField name = JsonField{value, place, place + "."}.at("name", "the name of the camera's folder");
  if (!name.value.is_string()) name.refuse("the name of the camera's folder, in quotes");
  Camera camera;
  camera.name = name.value.get<std::string>();
  if (camera.name.empty() || camera.name == "." || camera.name == ".." ||
      std::ranges::any_of(camera.name, [](unsigned char c) { return c < ' ' || c == '/' || c == '\\'; })) {
    name.refuse("the name of one folder inside the capture");
  }

  const JsonField field{value, camera.name, camera.name + ": "};
  camera.depth_unit_m = field.at("depth_unit_m", "the metres in one step of the depth image, such as 0.001").number();
  camera.world_from_depth = parse_pose(field.at("world_from_depth", "4 rows of 4 numbers"));
  camera.depth = parse_lens(field.at("depth", "the lens: width, height, fx, fy, cx and cy"));
  if (const auto color = field.find("color")) {
    camera.color = parse_lens(*color);
    camera.color_from_depth =
        parse_pose(field.at("color_from_depth", "4 rows of 4 numbers, since there is a \"color\" lens"));
  } else if (const auto offset = field.find("color_from_depth"); offset && !parse_pose(*offset).matrix().isIdentity()) {
    throw Error("{}: color is missing; expected the colour camera's lens, since color_from_depth is given",
                camera.name);
  }
  if (const auto stray = field.find("distortion")) stray->refuse(R"(it inside "depth" or "color")");
  return camera;
}

/// Removes what rounding to a few digits left in a rotation.
void make_rigid(Pose& pose) {
  for (int step = 0; step < 3; ++step) {
    const Eigen::Matrix3f error = pose.linear().transpose() * pose.linear() - Eigen::Matrix3f::Identity();
    if (error.cwiseAbs().maxCoeff() > 1e-6f) pose.linear() -= 0.5f * pose.linear() * error;
  }
}

Rig parse_rig(const JsonField& root) {
  if (const auto version = root.find("version"); version && version->whole_number() != kVersion) {
    version->refuse(fmt::format("{}, the newest that this release reads", kVersion));
  }
  Rig rig;
  if (const auto fps = root.find("fps")) rig.fps = fps->number();
  if (const auto up = root.find("up")) rig.up = up->numbers<3>();
  const JsonField cameras = root.at("cameras", "a list of cameras");
  if (!cameras.value.is_array()) cameras.refuse("a list of cameras");
  for (const Json& camera : cameras.value) rig.cameras.push_back(parse_camera(camera, rig.cameras.size()));
  validate(rig);
  for (Camera& camera : rig.cameras) {
    make_rigid(camera.world_from_depth);
    make_rigid(camera.color_from_depth);
  }
  return rig;
}

/// The double that prints as the float's shortest spelling: 0.001, not 0.0010000000474974513.
double tidy(float x) { return Json::parse(fmt::format("{}", x)).get<double>(); }

Json to_json(const Lens& lens) {
  Json json = {{"width", lens.width}, {"height", lens.height}, {"fx", tidy(lens.fx)},
               {"fy", tidy(lens.fy)}, {"cx", tidy(lens.cx)},   {"cy", tidy(lens.cy)}};
  if (lens.distortion != Distortion{}) {
    for (const auto& [key, member] : kTerms) json["distortion"][key] = tidy(lens.distortion.*member);
  }
  return json;
}

Json to_json(const Pose& pose) {
  Json rows = Json::array();
  for (int r = 0; r < 4; ++r) rows.push_back({tidy(pose(r, 0)), tidy(pose(r, 1)), tidy(pose(r, 2)), tidy(pose(r, 3))});
  return rows;
}

}  // namespace

Rig read_rig(const Path& path) {
  Rig rig;
  read_json(path, {kMaxBytes}, [&](const JsonField& root) { rig = parse_rig(root); });
  return rig;
}

void write_rig(const Path& path, const Rig& rig) {
  validate(rig);
  Json json = {{"version", kVersion}, {"fps", tidy(rig.fps)}};
  if (rig.up) json["up"] = {tidy(rig.up->x()), tidy(rig.up->y()), tidy(rig.up->z())};
  for (const Camera& camera : rig.cameras) {
    Json entry = {{"name", camera.name},
                  {"depth_unit_m", tidy(camera.depth_unit_m)},
                  {"world_from_depth", to_json(camera.world_from_depth)},
                  {"depth", to_json(camera.depth)}};
    if (camera.color) {
      entry["color"] = to_json(*camera.color);
      entry["color_from_depth"] = to_json(camera.color_from_depth);
    }
    json["cameras"].push_back(entry);
  }
  write_file(path, json.dump(2) + "\n");
}

}  // namespace vrecon
