#include <cmath>
#include <vrecon/core/error.hpp>
#include <vrecon/io/rig_file.hpp>

#include "camera/distortion_terms.hpp"
#include "io/calibration/calibration_fields.hpp"
#include "io/calibration/calibration_formats.hpp"

namespace vrecon {
namespace {

constexpr int kVersion = 1;
constexpr JsonLimits kLimits{.bytes = 1 << 20};

/// How rig.json spells a LensModel, and which distortion terms that model has.
struct Model {
  std::string_view name, terms;

  bool has(std::string_view term) const { return terms.find(term) != std::string_view::npos; }
};

/// In the order of LensModel.
constexpr std::array<Model, 5> kModels = {{
    {.name = "rational", .terms = "k1 k2 p1 p2 k3 k4 k5 k6"},
    {.name = "rational6kt", .terms = "k1 k2 p1 p2 k3 k4 k5 k6 codx cody"},
    {.name = "modified_brown_conrady", .terms = "k1 k2 p1 p2 k3"},
    {.name = "equidistant", .terms = "k1 k2 k3 k4"},
    {.name = "fov", .terms = "k1"},
}};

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
  Lens lens{.width = side("width"),
            .height = side("height"),
            .fx = pixels("fx").number(),
            .fy = pixels("fy").number(),
            .cx = pixels("cx").number(),
            .cy = pixels("cy").number()};
  if (const auto distortion = field.find("distortion")) lens.distortion = parse_distortion(*distortion);
  // A term that stands beside fx instead of inside "distortion" would otherwise be lost without a word.
  for (const auto& [key, member] : kDistortionTerms) {
    if (const auto stray = field.find(key); stray && kModels[0].has(key)) stray->refuse("it inside \"distortion\"");
  }
  return lens;
}

Pose parse_rig_pose(const JsonField& field) {
  if (!field.value.is_array() || field.value.size() != 4) field.refuse("4 rows of 4 numbers");
  Eigen::Matrix4f matrix;
  for (int r = 0; r < 4; ++r) matrix.row(r) = field.item(r).numbers<4>();
  const auto is_0001 = [](const Eigen::Vector4f& entries) { return entries.isApprox(Eigen::Vector4f::UnitW(), 1e-4f); };
  if (!is_0001(matrix.row(3).transpose())) {
    const char* hint = is_0001(matrix.col(3))
                           ? ". It is transposed: write the matrix by rows, with the translation in the last column"
                           : "";
    throw Error("{} has the last row [{:g}, {:g}, {:g}, {:g}]; expected [0, 0, 0, 1]{}", field.name, matrix(3, 0),
                matrix(3, 1), matrix(3, 2), matrix(3, 3), hint);
  }
  Pose pose(matrix);
  pose.makeAffine();
  return pose;
}

PartialCamera parse_camera(const JsonField& listed) {
  PartialCamera camera{.name = parse_name(listed.at("name", "the name of the camera's folder"))};
  // From here on, errors call the camera by its name and not by its place in the list.
  const JsonField field{.value = listed.value, .name = camera.name, .prefix = camera.name + ": "};
  if (const auto serial = field.find("serial"); serial && serial->value.is_string()) camera.serial = serial->value;
  if (const auto unit = field.find("depth_unit_m")) camera.depth_unit_m = unit->number();
  if (const auto pose = field.find("world_from_depth")) camera.world_from_depth = parse_rig_pose(*pose);
  if (const auto lens = field.find("depth")) camera.depth = parse_lens(*lens);
  if (const auto lens = field.find("color")) camera.color = parse_lens(*lens);
  if (const auto offset = field.find("color_from_depth")) camera.color_from_depth = parse_rig_pose(*offset);
  if (const auto owner = field.find("pose_of")) camera.pose_of_color = owner->value == "color";
  if (const auto stray = field.find("distortion")) stray->refuse(R"(it inside "depth" or "color")");
  camera.resolve_pose();
  return camera;
}

/// Returns the double that prints as the float's shortest spelling: 0.001, not 0.0010000000474974513.
double shortest(float x) {
  if (!std::isfinite(x)) throw Error("a lens or pose has a value too large to be right");
  return Json::parse(fmt::format("{}", x)).get<double>();
}

Json to_json(const Lens& lens) {
  Json json = {{"width", lens.width},     {"height", lens.height},   {"fx", shortest(lens.fx)},
               {"fy", shortest(lens.fy)}, {"cx", shortest(lens.cx)}, {"cy", shortest(lens.cy)}};
  if (lens.width == 0) {
    json.erase("width");
    json.erase("height");
  }
  if (lens.distortion == Distortion{}) return json;
  const Model& model = kModels[std::size_t(lens.distortion.model)];
  if (lens.distortion.model != LensModel::kRational) json["distortion"]["model"] = model.name;
  for (const auto& [key, member] : kDistortionTerms) {
    if (model.has(key)) json["distortion"][key] = shortest(lens.distortion.*member);
  }
  return json;
}

Json to_json(const Pose& pose) {
  Json rows = Json::array();
  for (int r = 0; r < 4; ++r)
    rows.push_back({shortest(pose(r, 0)), shortest(pose(r, 1)), shortest(pose(r, 2)), shortest(pose(r, 3))});
  return rows;
}

Json to_json(const PartialCamera& camera) {
  Json json = {{"name", camera.name}};
  if (!camera.serial.empty()) json["serial"] = camera.serial;
  if (camera.depth_unit_m) json["depth_unit_m"] = shortest(*camera.depth_unit_m);
  if (camera.world_from_depth) json["world_from_depth"] = to_json(*camera.world_from_depth);
  if (camera.pose_of_color) json["pose_of"] = "color";
  if (camera.depth) json["depth"] = to_json(*camera.depth);
  if (camera.color) json["color"] = to_json(*camera.color);
  if (camera.color && camera.color_from_depth) json["color_from_depth"] = to_json(*camera.color_from_depth);
  return json;
}

/// Returns whether a file is a rig.json. Other tools' files may have a list of "cameras" too, so one of the cameras
/// must also have a field that is vrecon's own.
bool is_rig_file(const Path& path) {
  const auto has_own_field = [](const PartialCamera& camera) {
    return camera.depth || camera.world_from_depth || camera.depth_unit_m;
  };
  try {
    return std::ranges::any_of(read_partial_rig(path).cameras, has_own_field);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

PartialRig parse_partial_rig(const JsonField& root) {
  if (const auto version = root.find("version"); version && version->whole_number() != kVersion) {
    version->refuse(fmt::format("{}, the newest that this release reads", kVersion));
  }
  PartialRig partial;
  if (const auto fps = root.find("fps")) partial.fps = fps->number();
  if (const auto up = root.find("up")) partial.up = up->numbers<3>();
  for (const JsonField& camera : root.at("cameras", "a list of cameras").items())
    partial.cameras.push_back(parse_camera(camera));
  return partial;
}

PartialRig read_partial_rig(const Path& path) {
  PartialRig partial;
  read_json(path, kLimits, [&](const JsonField& root) { partial = parse_partial_rig(root); });
  return partial;
}

Rig read_rig(const Path& path) {
  Rig rig;
  read_json(path, kLimits, [&](const JsonField& root) { rig = complete(parse_partial_rig(root)); });
  return rig;
}

std::string rig_json(const PartialRig& partial) {
  Json json = {{"version", kVersion}};
  if (partial.fps) json["fps"] = shortest(*partial.fps);
  if (partial.up) json["up"] = {shortest(partial.up->x()), shortest(partial.up->y()), shortest(partial.up->z())};
  for (const PartialCamera& camera : partial.cameras) json["cameras"].push_back(to_json(camera));
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

void write_rig(const Path& path, const Rig& rig) {
  validate(rig);
  write_file(path, rig_json(to_partial(rig)));
}

void write_partial_rig(const Path& path, const PartialRig& partial) {
  if (exists(path) && !is_rig_file(path))
    throw Error("{} is not a rig.json, and would be lost; choose another name", path.string());
  write_file(path, rig_json(partial));
}

}  // namespace vrecon
