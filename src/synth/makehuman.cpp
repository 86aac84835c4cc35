#include "synth/makehuman.hpp"

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>
#include <sstream>
#include <vrecon/core/error.hpp>

namespace vrecon {
namespace {

constexpr float kUnitM = 0.1f;  // MakeHuman's files are in decimetres.

/// Calls `handle(words)` for each line that is not blank or a comment. A std::logic_error from the handler, as
/// std::stoi and at() throw them, becomes an Error that names the line.
template <class Handler>
void for_each_line(const Path& path, const Handler& handle) {
  std::istringstream text(read_file(path));
  int number = 0;
  std::vector<std::string> words;
  for (std::string line; std::getline(text, line);) {
    ++number;
    std::istringstream stream(line);
    words.assign(std::istream_iterator<std::string>(stream), {});
    if (words.empty() || words[0].starts_with('#')) continue;
    try {
      handle(words);
    } catch (const std::logic_error&) {
      throw Error("{}, line {}: cannot make sense of \"{}\"", path.string(), number, line);
    }
  }
}

/// Parses three numbers, starting at the word numbered `first`.
Vec3 parse_vec3(const std::vector<std::string>& words, int first) {
  return {std::stof(words.at(first)), std::stof(words.at(first + 1)), std::stof(words.at(first + 2))};
}

int checked_index(int index, std::size_t count) {
  if (index < 0 || std::cmp_greater_equal(index, count)) throw std::out_of_range("vertex");
  return index;
}

/// Reads all vertices of an OBJ file, and the faces of one group or of all. Unlike mesh libraries, it keeps the order
/// of the vertices, which MakeHuman's other files refer to.
Mesh read_obj(const Path& path, const std::string& only_group = "") {
  Mesh mesh;
  std::string group;
  for_each_line(path, [&](const std::vector<std::string>& words) {
    if (words[0] == "v") mesh.vertices.push_back(parse_vec3(words, 1));
    if (words[0] == "g") group = words.at(1);
    if (words[0] != "f" || (!only_group.empty() && group != only_group)) return;
    const auto corner = [&](std::size_t i) { return checked_index(std::stoi(words[i]) - 1, mesh.vertices.size()); };
    for (std::size_t i = 3; i < words.size(); ++i) mesh.faces.emplace_back(corner(1), corner(i - 1), corner(i));
  });
  return mesh;
}

}  // namespace

MakeHuman::MakeHuman(const Path& folder, const JointNames& names)
    : base_(read_obj(folder / "mh_body" / "base.obj", "body")) {
  read_skeleton(folder / "mh_body", names);
  for (const Path& file : list_files(folder / "mh_targets", {".target"})) {
    MorphTarget& target = targets_.emplace_back();
    std::istringstream name(file.stem().string());
    for (std::string word; std::getline(name, word, '-');) target.words.push_back(word);
    for_each_line(file, [&](const std::vector<std::string>& words) {
      target.offsets.emplace_back(checked_index(std::stoi(words[0]), base_.vertices.size()), parse_vec3(words, 1));
    });
  }
  for (const char* part : {"mh_body", "mh_clothes", "mh_clothes_ccby", "mh_hair"}) {
    for (const Path& file : list_files(folder / part, {".mhclo"})) garments_[file.stem().string()] = read_garment(file);
  }
}

void MakeHuman::read_skeleton(const Path& folder, const JointNames& names) {
  try {
    const auto skeleton = nlohmann::json::parse(read_file(folder / "default.mhskel"));
    const auto& bones = skeleton.at("bones");
    for (int j = 0; j < kJointCount; ++j) {
      for (const int v : skeleton.at("joints").at(bones.at(names[j]).at("head")))
        joint_vertices_[j].push_back(checked_index(v, base_.vertices.size()));
    }
    skin_.resize(base_.vertices.size());
    const auto weights = nlohmann::json::parse(read_file(folder / "default_weights.mhw"));
    for (const auto& [bone, entries] : weights.at("weights").items()) {
      // A bone that is not one of our joints gives its weights to the nearest ancestor that is.
      std::string mapped = bone;
      for (std::size_t up = 0; up < bones.size() && std::ranges::count(names, mapped) == 0; ++up)
        mapped = bones.at(mapped).at("parent");
      const int joint = checked_index(int(std::ranges::find(names, mapped) - names.begin()), kJointCount);
      for (const auto& entry : entries) skin_.at(entry.at(0)).weights[joint] += entry.at(1).get<float>();
    }
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Error("{}: the skeleton or its weights are damaged: {}", folder.string(), error.what());
  }
  for (Skin& skin : skin_) skin.weights /= std::max(skin.weights.sum(), 1e-6f);
}

/// Reads an .mhclo file, and the faces of the .obj file beside it.
MakeHuman::Garment MakeHuman::read_garment(const Path& path) const {
  Garment garment;
  bool in_vertices = false;
  for_each_line(path, [&](const std::vector<std::string>& words) {
    const auto vertex = [&](int i) { return checked_index(std::stoi(words.at(i)), base_.vertices.size()); };
    const std::string& key = words[0];
    if (key == "verts" || key == "delete_verts") in_vertices = key == "verts";
    if (key == "x_scale" || key == "y_scale" || key == "z_scale")
      garment.scales[key[0] - 'x'] = {.from = vertex(1), .to = vertex(2), .length = std::stof(words.at(3))};
    if (!in_vertices || std::isdigit(static_cast<unsigned char>(key[0])) == 0) return;
    // A line names either one body vertex to lie on, or three vertices, three weights and an offset.
    if (words.size() == 1) {
      garment.bindings.push_back(
          {.vertices = Vec3i::Constant(vertex(0)), .weights = Vec3::UnitX(), .offset = Vec3::Zero()});
    } else {
      garment.bindings.push_back({.vertices = {vertex(0), vertex(1), vertex(2)},
                                  .weights = parse_vec3(words, 3),
                                  .offset = parse_vec3(words, 6)});
    }
  });
  Mesh mesh = read_obj(Path(path).replace_extension(".obj"));
  if (mesh.vertices.size() != garment.bindings.size()) {
    throw Error("{} fits {} vertices; expected {}, as in its .obj", path.string(), garment.bindings.size(),
                mesh.vertices.size());
  }
  garment.faces = std::move(mesh.faces);
  return garment;
}

MakeHuman::Shape MakeHuman::shape(const Traits& traits) const {
  Shape result = base_.vertices;
  for (const MorphTarget& target : targets_) {
    // The height targets exist for one build only, so their muscle and weight words do not count.
    const bool is_height = target.words.back().ends_with("height");
    float weight = 1;
    for (const std::string& word : target.words) {
      const auto trait = traits.find(word);
      if (trait != traits.end() && !(is_height && word.starts_with("average"))) weight *= trait->second;
    }
    for (const auto& [v, offset] : target.offsets) result[v] += weight * offset;
  }
  return result;
}

JointPositions MakeHuman::joints(const Shape& shape) const {
  JointPositions joints_m;
  for (int j = 0; j < kJointCount; ++j) {
    joints_m[j].setZero();
    for (const int v : joint_vertices_[j]) joints_m[j] += shape[v] * kUnitM / float(joint_vertices_[j].size());
  }
  return joints_m;
}

Figure MakeHuman::body(const Shape& shape) const {
  Figure figure{.mesh = {.faces = base_.faces}, .joints_m = joints(shape)};
  // The base mesh ends with vertices that only place joints and garments. No face of the body uses them.
  int last = 0;
  for (const Vec3i& face : base_.faces) last = std::max(last, face.maxCoeff());
  for (int v = 0; v <= last; ++v) {
    figure.mesh.vertices.emplace_back(kUnitM * shape[v]);
    figure.skin.push_back(skin_[v]);
  }
  return figure;
}

Figure MakeHuman::garment(const std::string& name, const Shape& shape) const {
  const auto found = garments_.find(name);
  if (found == garments_.end()) throw Error("there is no garment {}.mhclo", name);
  const Garment& source = found->second;
  Vec3 scale = Vec3::Ones();
  for (int axis = 0; axis < 3; ++axis) {
    if (const OffsetScale& s = source.scales[axis]; s.length > 0)
      scale[axis] = std::abs(shape[s.from][axis] - shape[s.to][axis]) / s.length;
  }
  Figure figure{.mesh = {.faces = source.faces}, .joints_m = joints(shape)};
  for (const GarmentBinding& binding : source.bindings) {
    Vec3 position = scale.cwiseProduct(binding.offset);
    Skin skin;
    for (int i = 0; i < 3; ++i) {
      position += binding.weights[i] * shape[binding.vertices[i]];
      skin.weights += binding.weights[i] * skin_[binding.vertices[i]].weights;
    }
    // A binding's weights can be negative, but skinning weights must not be.
    skin.weights = skin.weights.cwiseMax(0.0f);
    skin.weights /= skin.weights.sum();
    figure.mesh.vertices.emplace_back(kUnitM * position);
    figure.skin.push_back(skin);
  }
  return figure;
}

std::vector<std::string> MakeHuman::garment_names() const {
  std::vector<std::string> names;
  names.reserve(garments_.size());
  for (const auto& [name, garment] : garments_) names.push_back(name);
  return names;
}

}  // namespace vrecon
