#include <nlohmann/json.hpp>
#include <vrecon/camera/frame.hpp>
#include <vrecon/core/error.hpp>
#include <vrecon/core/light.hpp>

#include "camera/upright.hpp"
#include "core/bytes.hpp"
#include "geometry/corners.hpp"
#include "io/mesh/mesh_formats.hpp"

namespace vrecon {
namespace {

using Json = nlohmann::ordered_json;

/// glTF names component types and buffer targets by OpenGL's numbers.
constexpr int kUnsignedShort = 5123, kUnsignedInt = 5125, kFloat = 5126;
constexpr int kVertexData = 34962, kIndexData = 34963;

std::string uint32_bytes(std::size_t value) { return std::string(as_chars(std::vector{std::uint32_t(value)})); }

/// glTF wants buffer views and chunks to start at multiples of four bytes.
void pad_to_four_bytes(std::string& bytes, char padding) { bytes.resize((bytes.size() + 3) / 4 * 4, padding); }

/// A glTF 2.0 document that is being built, and its one buffer.
struct Document {
  Json json = {{"asset", {{"generator", kOwnMark}, {"version", "2.0"}}}};
  std::string buffer;

  /// Appends an entry to one of the document's lists, and returns its index.
  std::size_t add(const char* list, Json entry) {
    json[list].push_back(std::move(entry));
    return json[list].size() - 1;
  }

  std::size_t add_view(std::string_view bytes) {
    const Json view = {{"buffer", 0}, {"byteOffset", buffer.size()}, {"byteLength", bytes.size()}};
    buffer += bytes;
    pad_to_four_bytes(buffer, '\0');
    return add("bufferViews", view);
  }

  /// Appends `count` elements of a type such as "VEC3", and returns the index of their accessor. Unsigned ints are
  /// taken to be indices, and unsigned shorts to be normalised colours.
  std::size_t add_accessor(std::string_view bytes, std::size_t count, const char* type, int component) {
    const std::size_t view = add_view(bytes);
    json["bufferViews"][view]["target"] = component == kUnsignedInt ? kIndexData : kVertexData;
    Json accessor = {{"bufferView", view}, {"componentType", component}, {"count", count}, {"type", type}};
    if (component == kUnsignedShort) accessor["normalized"] = true;
    return add("accessors", accessor);
  }

  /// Returns the GLB file: a header, then a chunk with the JSON and a chunk with the buffer.
  std::string finish() {
    constexpr std::size_t kVersion = 2, kFileHeaderBytes = 12, kChunkHeaderBytes = 8;
    json["buffers"].push_back({{"byteLength", buffer.size()}});
    std::string text = json.dump();
    pad_to_four_bytes(text, ' ');
    const std::size_t file_bytes = kFileHeaderBytes + 2 * kChunkHeaderBytes + text.size() + buffer.size();
    std::string file = "glTF" + uint32_bytes(kVersion) + uint32_bytes(file_bytes);
    file += uint32_bytes(text.size()) + "JSON" + text;
    file += uint32_bytes(buffer.size()) + std::string("BIN\0", 4);
    file += buffer;
    return file;
  }
};

/// Returns opaque RGBA with 16 bits a channel. glTF's vertex colours are linear, for which 8 bits are too few.
std::vector<std::array<std::uint16_t, 4>> linear_colors(const std::vector<Rgb>& colors) {
  std::array<std::uint16_t, 256> levels{};
  for (int i = 0; i < 256; ++i) levels[i] = std::uint16_t(round_int(65535 * linear_levels()[i]));
  std::vector<std::array<std::uint16_t, 4>> linear;
  linear.reserve(colors.size());
  for (const Rgb& color : colors) linear.push_back({levels[color[0]], levels[color[1]], levels[color[2]], 65535});
  return linear;
}

/// The accessors that a keyframe shares with its tracked frames.
struct SharedAccessors {
  std::size_t indices = 0, uvs = 0;
};

/// Adds a node with a mesh and a material of its own. It makes the shared accessors if they are not given.
SharedAccessors add_node(Document& glb, const std::string& name, const Mesh& mesh, const Texture& texture,
                         const Eigen::Matrix3f& gltf_from_world, const std::optional<SharedAccessors>& given = {}) {
  const std::vector<Vec3i>& faces = texture.empty() ? mesh.faces : texture.faces;
  const std::vector<int> sources = vertex_of_each_corner(mesh, texture);
  const std::size_t count = sources.size();
  const std::vector<Vec3> all_normals = vertex_normals(mesh);
  std::vector<Vec3> points, normals;
  std::vector<float> confidence;
  Box box;
  for (const int v : sources) {
    box.extend(points.emplace_back(gltf_from_world * mesh.vertices[v]));
    normals.push_back(all_normals[v].isZero() ? Vec3::UnitY() : Vec3(gltf_from_world * all_normals[v]));
    if (!mesh.confidence.empty()) confidence.push_back(mesh.confidence[v]);
  }

  SharedAccessors shared = given.value_or(SharedAccessors());
  Json attributes = {{"POSITION", glb.add_accessor(as_chars(points), count, "VEC3", kFloat)}};
  glb.json["accessors"].back()["min"] = {box.min().x(), box.min().y(), box.min().z()};
  glb.json["accessors"].back()["max"] = {box.max().x(), box.max().y(), box.max().z()};
  attributes["NORMAL"] = glb.add_accessor(as_chars(normals), count, "VEC3", kFloat);
  if (!confidence.empty()) attributes["_CONFIDENCE"] = glb.add_accessor(as_chars(confidence), count, "SCALAR", kFloat);
  Json material = {{"pbrMetallicRoughness", {{"metallicFactor", 0}}}};
  if (!texture.empty()) {
    if (!given) shared.uvs = glb.add_accessor(as_chars(texture.uvs), count, "VEC2", kFloat);
    attributes["TEXCOORD_0"] = shared.uvs;
    const std::size_t view = glb.add_view(encode_marked_jpeg(texture.image));
    const std::size_t image = glb.add("images", {{"bufferView", view}, {"mimeType", "image/jpeg"}});
    material["pbrMetallicRoughness"]["baseColorTexture"] = {{"index", glb.add("textures", {{"source", image}})}};
  } else if (!mesh.colors.empty()) {
    attributes["COLOR_0"] = glb.add_accessor(as_chars(linear_colors(mesh.colors)), count, "VEC4", kUnsignedShort);
  }
  if (!given) shared.indices = glb.add_accessor(as_chars(faces), 3 * faces.size(), "SCALAR", kUnsignedInt);
  const Json primitive = {
      {"attributes", attributes}, {"indices", shared.indices}, {"material", glb.add("materials", material)}};
  const std::size_t index = glb.add("meshes", {{"primitives", Json::array({primitive})}});
  const std::size_t node = glb.add("nodes", {{"mesh", index}, {"name", name}});
  glb.json["scenes"][0]["nodes"].push_back(node);
  glb.json["scene"] = 0;
  return shared;
}

/// Animates the last node's scale, which holds each of these values from its time on.
void animate_scale(Document& glb, const std::vector<float>& times_s, const std::vector<Vec3>& scales) {
  const auto add_keys = [&](std::string_view bytes, const char* type) {
    const std::size_t accessor = glb.add_accessor(bytes, times_s.size(), type, kFloat);
    glb.json["bufferViews"].back().erase("target");
    return accessor;
  };
  const std::size_t input = add_keys(as_chars(times_s), "SCALAR");
  glb.json["accessors"].back()["min"] = {times_s.front()};
  glb.json["accessors"].back()["max"] = {times_s.back()};
  const std::size_t output = add_keys(as_chars(scales), "VEC3");
  const Json target = {{"node", glb.json["nodes"].size() - 1}, {"path", "scale"}};
  Json& animation = glb.json["animations"][0];
  animation["name"] = "take";
  animation["samplers"].push_back({{"input", input}, {"output", output}, {"interpolation", "STEP"}});
  animation["channels"].push_back({{"sampler", animation["samplers"].size() - 1}, {"target", target}});
}

}  // namespace

std::string encode_glb(const Mesh& mesh, const Texture& texture, const Eigen::Matrix3f& gltf_from_world) {
  Document glb;
  add_node(glb, "subject", mesh, texture, gltf_from_world);
  return glb.finish();
}

std::string encode_animated_glb(const TakeInfo& info, const std::function<std::optional<TakeFrame>()>& next_frame) {
  constexpr std::size_t kMostBytes = std::size_t{2} << 30U;
  // Nodes switch a little before their frame's time, so that rounding cannot show the frame before at that time.
  constexpr float kLeadFrames = 0.25f;
  Document glb;
  std::optional<SharedAccessors> shared;
  while (const std::optional<TakeFrame> frame = next_frame()) {
    if (frame->is_keyframe) shared.reset();
    shared = add_node(glb, frame_name(frame->number), frame->mesh, frame->texture, upright_from_world(info.up), shared);
    if (glb.buffer.size() > kMostBytes)
      throw Error("the GLB passes 2 GB at frame {}; expected a shorter range", frame->number).about("frames");

    const auto index = float(frame->number - info.first_frame);
    const bool is_last = frame->number - info.first_frame + 1 == info.frame_count;
    std::vector<float> times_s = {0, (index - kLeadFrames) / info.fps,
                                  (index + 1 - (is_last ? 0 : kLeadFrames)) / info.fps};
    std::vector<Vec3> scales = {Vec3::Zero(), Vec3::Ones(), Vec3::Constant(is_last ? 1 : 0)};
    if (index == 0) {
      times_s.erase(times_s.begin() + 1);
      scales.erase(scales.begin());
    }
    if (glb.json["nodes"].size() > 1) glb.json["nodes"].back()["scale"] = {0, 0, 0};
    animate_scale(glb, times_s, scales);
  }
  return shared ? glb.finish() : "";
}

}  // namespace vrecon
