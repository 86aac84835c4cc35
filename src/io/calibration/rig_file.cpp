#include <cmath>
#include <vrecon/core/error.hpp>
#include <vrecon/io/rig_file.hpp>

#include "camera/distortion_terms.hpp"
#include "io/calibration/calibration_formats.hpp"

namespace vrecon {
namespace {

constexpr int kVersion = 1;
constexpr std::uintmax_t kMaxBytes = 1 << 20;

/// In the order of LensModel.
struct Model {
  std::string_view name, terms;

  bool has(std::string_view term) const { return terms.find(term) != std::string_view::npos; }
};
constexpr std::array<Model, 5> kModels = {{{"rational", "k1 k2 p1 p2 k3 k4 k5 k6"},
                                           {"rational6kt", "k1 k2 p1 p2 k3 k4 k5 k6 codx cody"},
                                           {"modified_brown_conrady", "k1 k2 p1 p2 k3"},
                                           {"equidistant", "k1 k2 k3 k4"},
                                           {"fov", "k1"}}};

Distortion parse_distortion(const JsonField& field) {
  Distortion distortion;
  if (const auto name = field.find("model")) {
    const auto* found = std::ranges::find_if(kModels, [&](const Model& known) { return name->value == known.name; });
    if (found == kModels.end())
      name->refuse("rational (OpenCV's), rational6kt, modified_brown_conrady, equidistant or fov");
    distortion.model = LensModel(found - kModels.begin());
  }
  const Model& model = kModels[std::size_t(distortion.model)];
  for (const auto& [key, value] : field.value.items()) {
    if (key == "model") continue;
    const auto* term = std::ranges::find(kDistortionTerms, key, [](const auto& known) { return known.first; });
    if (term == kDistortionTerms.end() || !model.has(key))
      throw Error("{} has the unknown term {:?}; the model {} has {}", field.name, key, model.name, model.terms);
    distortion.*term->second = field.at(key, "a number").number();
  }
  return distortion;
}

Lens parse_lens(const JsonField& field) {
  const auto pixels = [&](std::string_view key) { return field.at(key, "a number of pixels"); };
  const auto side = [&](std::string_view key) { return field.find(key) ? pixels(key).whole_number() : 0; };
  Lens lens{side("width"),         side("height"),        pixels("fx").number(),
            pixels("fy").number(), pixels("cx").number(), pixels("cy").number()};
  if (const auto distortion = field.find("distortion")) lens.distortion = parse_distortion(*distortion);
  for (const auto& [key, member] : kDistortionTerms) {
    if (const auto stray = field.find(key); stray && kModels[0].has(key)) stray->refuse("it inside \"distortion\"");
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

PartialCamera parse_camera(const JsonField& listed) {
  PartialCamera camera{parse_name(listed.at("name", "the name of the camera's folder"))};
  const JsonField field{listed.value, camera.name, camera.name + ": "};
  if (const auto serial = field.find("serial"); serial && serial->value.is_string()) camera.serial = serial->value;
  if (const auto unit = field.find("depth_unit_m")) camera.depth_unit_m = unit->number();
  if (const auto pose = field.find("world_from_depth")) camera.world_from_depth = parse_pose(*pose);
  if (const auto lens = field.find("depth")) camera.depth = parse_lens(*lens);
  if (const auto lens = field.find("color")) camera.color = parse_lens(*lens);
  if (const auto offset = field.find("color_from_depth")) camera.color_from_depth = parse_pose(*offset);
  if (const auto owner = field.find("pose_of")) camera.pose_of_color = owner->value == "color";
  if (const auto stray = field.find("distortion")) stray->refuse(R"(it inside "depth" or "color")");
  camera.resolve_pose();
  return camera;
}

/// The double that prints as the float's shortest spelling: 0.001, not 0.0010000000474974513.
double tidy(float x) {
  if (!std::isfinite(x)) throw Error("a lens or pose has a value too large to be right");
  return Json::parse(fmt::format("{}", x)).get<double>();
}

Json to_json(const Lens& lens) {
  Json json = {{"width", lens.width}, {"height", lens.height}, {"fx", tidy(lens.fx)},
               {"fy", tidy(lens.fy)}, {"cx", tidy(lens.cx)},   {"cy", tidy(lens.cy)}};
  if (lens.width == 0) json.erase("width"), json.erase("height");
  if (lens.distortion == Distortion{}) return json;
  const Model& model = kModels[std::size_t(lens.distortion.model)];
  if (lens.distortion.model != LensModel::kRational) json["distortion"]["model"] = model.name;
  for (const auto& [key, member] : kDistortionTerms) {
    if (model.has(key)) json["distortion"][key] = tidy(lens.distortion.*member);
  }
  return json;
}

Json to_json(const Pose& pose) {
  Json rows = Json::array();
  for (int r = 0; r < 4; ++r) rows.push_back({tidy(pose(r, 0)), tidy(pose(r, 1)), tidy(pose(r, 2)), tidy(pose(r, 3))});
  return rows;
}

Json to_json(const PartialCamera& camera) {
  Json json = {{"name", camera.name}};
  if (!camera.serial.empty()) json["serial"] = camera.serial;
  if (camera.depth_unit_m) json["depth_unit_m"] = tidy(*camera.depth_unit_m);
  if (camera.world_from_depth) json["world_from_depth"] = to_json(*camera.world_from_depth);
  if (camera.pose_of_color) json["pose_of"] = "color";
  if (camera.depth) json["depth"] = to_json(*camera.depth);
  if (camera.color) json["color"] = to_json(*camera.color);
  if (camera.color && camera.color_from_depth) json["color_from_depth"] = to_json(*camera.color_from_depth);
  return json;
}

}  // namespace

PartialRig parse_partial_rig(const JsonField& root) {
  if (const auto version = root.find("version"); version && version->whole_number() != kVersion) {
    version->refuse(fmt::format("{}, the newest that this release reads", kVersion));
  }
  PartialRig facts;
  if (const auto fps = root.find("fps")) facts.fps = fps->number();
  if (const auto up = root.find("up")) facts.up = up->numbers<3>();
  for (const JsonField& camera : root.at("cameras", "a list of cameras").items())
    facts.cameras.push_back(parse_camera(camera));
  return facts;
}

PartialRig read_partial_rig(const Path& path) {
  PartialRig facts;
  read_json(path, {kMaxBytes}, [&](const JsonField& root) { facts = parse_partial_rig(root); });
  return facts;
}

Rig read_rig(const Path& path) {
  Rig rig;
  read_json(path, {kMaxBytes}, [&](const JsonField& root) { rig = complete(parse_partial_rig(root)); });
  return rig;
}

std::string rig_json(const PartialRig& facts) {
  Json json = {{"version", kVersion}};
  if (facts.fps) json["fps"] = tidy(*facts.fps);
  if (facts.up) json["up"] = {tidy(facts.up->x()), tidy(facts.up->y()), tidy(facts.up->z())};
  for (const PartialCamera& camera : facts.cameras) json["cameras"].push_back(to_json(camera));
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

void write_rig(const Path& path, const Rig& rig) {
  validate(rig);
  write_file(path, rig_json(to_partial(rig)));
}

void write_partial_rig(const Path& path, const PartialRig& facts) {
  const auto is_ours = [](const PartialCamera& camera) {
    return camera.depth || camera.world_from_depth || camera.depth_unit_m;
  };
  bool replaceable = !exists(path);
  try {
    replaceable = replaceable || std::ranges::any_of(read_partial_rig(path).cameras, is_ours);
  } catch (const Error&) {
    replaceable = false;
  }
  if (!replaceable) throw Error("{} is not a rig.json, and would be lost; choose another name", path.string());
  write_file(path, rig_json(facts));
}

}  // namespace vrecon
