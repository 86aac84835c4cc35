#include <nlohmann/json.hpp>
#include <numeric>
#include <vrecon/core/light.hpp>

#include "io/mesh/mesh_formats.hpp"

namespace vrecon {
namespace {

using Json = nlohmann::ordered_json;

/// glTF names component types and buffer targets by OpenGL's numbers.
constexpr int kUnsignedShort = 5123, kUnsignedInt = 5125, kFloat = 5126;
constexpr int kVertexData = 34962, kIndexData = 34963;

template <class T>
std::string_view bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string uint32_bytes(std::size_t value) { return std::string(bytes_of(std::vector{std::uint32_t(value)})); }

/// glTF wants buffer views and chunks to start at multiples of four bytes.
void pad_to_four_bytes(std::string& bytes, char padding) { bytes.resize((bytes.size() + 3) / 4 * 4, padding); }

/// A glTF 2.0 document that is being built, and its one buffer.
struct Document {
  Json json = {{"asset", {{"generator", kOwnMark}, {"version", "2.0"}}}};
  std::string buffer;

  /// Appends bytes to the buffer, and returns the index of a new buffer view of them.
  std::size_t add_view(std::string_view bytes) {
    json["bufferViews"].push_back({{"buffer", 0}, {"byteOffset", buffer.size()}, {"byteLength", bytes.size()}});
    buffer += bytes;
    pad_to_four_bytes(buffer, '\0');
    return json["bufferViews"].size() - 1;
  }

  /// Appends `count` elements of a type such as "VEC3", and returns the index of their accessor. Unsigned ints are
  /// taken to be indices, and unsigned shorts to be normalised colours.
  std::size_t add_accessor(std::string_view bytes, std::size_t count, const char* type, int component) {
    const std::size_t view = add_view(bytes);
    json["bufferViews"][view]["target"] = component == kUnsignedInt ? kIndexData : kVertexData;
    json["accessors"].push_back({{"bufferView", view}, {"componentType", component}, {"count", count}, {"type", type}});
    if (component == kUnsignedShort) json["accessors"].back()["normalized"] = true;
    return json["accessors"].size() - 1;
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

/// Returns the mesh's vertex for each of glTF's. glTF has one index for all attributes, so a textured mesh needs a
/// vertex for each texture coordinate, and those on the texture's seams are repeated.
std::vector<int> source_vertices(const Mesh& mesh, const Texture& texture) {
  std::vector<int> sources(texture.empty() ? mesh.vertices.size() : texture.uvs.size());
  std::iota(sources.begin(), sources.end(), 0);
  for (std::size_t f = 0; f < texture.faces.size(); ++f) {
    for (int i = 0; i < 3; ++i) sources[texture.faces[f][i]] = mesh.faces[f][i];
  }
  return sources;
}

}  // namespace

std::string encode_glb(const Mesh& mesh, const Texture& texture, const Eigen::Matrix3f& gltf_from_world) {
  const std::vector<Vec3i>& faces = texture.empty() ? mesh.faces : texture.faces;
  const std::vector<int> sources = source_vertices(mesh, texture);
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

  Document glb;
  Json attributes = {{"POSITION", glb.add_accessor(bytes_of(points), count, "VEC3", kFloat)}};
  glb.json["accessors"][0]["min"] = {box.min().x(), box.min().y(), box.min().z()};
  glb.json["accessors"][0]["max"] = {box.max().x(), box.max().y(), box.max().z()};
  attributes["NORMAL"] = glb.add_accessor(bytes_of(normals), count, "VEC3", kFloat);
  if (!confidence.empty()) attributes["_CONFIDENCE"] = glb.add_accessor(bytes_of(confidence), count, "SCALAR", kFloat);
  Json material = {{"pbrMetallicRoughness", {{"metallicFactor", 0}}}};
  if (!texture.empty()) {
    attributes["TEXCOORD_0"] = glb.add_accessor(bytes_of(texture.uvs), count, "VEC2", kFloat);
    const std::size_t image = glb.add_view(encode_marked_jpeg(texture.image));
    glb.json["images"].push_back({{"bufferView", image}, {"mimeType", "image/jpeg"}});
    glb.json["textures"].push_back({{"source", 0}});
    material["pbrMetallicRoughness"]["baseColorTexture"] = {{"index", 0}};
  } else if (!mesh.colors.empty()) {
    attributes["COLOR_0"] = glb.add_accessor(bytes_of(linear_colors(mesh.colors)), count, "VEC4", kUnsignedShort);
  }
  const std::size_t indices = glb.add_accessor(bytes_of(faces), 3 * faces.size(), "SCALAR", kUnsignedInt);
  glb.json["materials"].push_back(material);
  const Json primitive = {{"attributes", attributes}, {"indices", indices}, {"material", 0}};
  glb.json["meshes"].push_back({{"primitives", Json::array({primitive})}});
  glb.json["nodes"].push_back({{"mesh", 0}, {"name", "subject"}});
  glb.json["scenes"].push_back({{"nodes", {0}}});
  glb.json["scene"] = 0;
  return glb.finish();
}

}  // namespace vrecon
