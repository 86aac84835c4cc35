#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "core/binary_file.hpp"
#include "io/mesh/mesh_formats.hpp"

namespace vrecon {
namespace {

/// A GLB file's two chunks: its description in JSON, and its buffer.
struct Glb {
  nlohmann::json json;
  std::string_view buffer;

  explicit Glb(std::string_view bytes) {
    constexpr std::size_t kJsonLengthAt = 12, kJsonAt = 20, kChunkHeaderBytes = 8;
    const std::size_t json_bytes = ByteReader{bytes.substr(kJsonLengthAt)}.get<std::uint32_t>();
    json = nlohmann::json::parse(bytes.substr(kJsonAt, json_bytes));
    buffer = bytes.substr(std::min(kJsonAt + json_bytes + kChunkHeaderBytes, bytes.size()));
  }

  /// Returns an accessor's elements, or none if their components are not floats.
  template <class T>
  std::vector<T> values_of(std::size_t accessor_index) const {
    constexpr int kFloatType = 5126;
    const nlohmann::json& accessor = json.at("accessors").at(accessor_index);
    const nlohmann::json& view = json.at("bufferViews").at(accessor.at("bufferView").get<std::size_t>());
    if (accessor.at("componentType") != kFloatType) return {};
    const std::size_t first = view.value("byteOffset", std::size_t{0}) + accessor.value("byteOffset", std::size_t{0});
    const std::size_t stride = view.value("byteStride", sizeof(T));
    std::vector<T> values(std::min(accessor.at("count").get<std::size_t>(), buffer.size() / sizeof(T)));
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = ByteReader{buffer.substr(first + i * stride)}.get<T>();
    return values;
  }
};

}  // namespace

std::vector<float> read_glb_confidence(const Path& path, std::span<const Vec3> vertices) try {
  using Position = std::array<float, 3>;
  const std::string bytes = read_file(path);
  const Glb glb(bytes);
  std::map<Position, float> by_position;
  for (const nlohmann::json& mesh : glb.json.at("meshes")) {
    for (const nlohmann::json& primitive : mesh.at("primitives")) {
      const nlohmann::json& attributes = primitive.at("attributes");
      if (!attributes.contains("_CONFIDENCE")) return {};
      const std::vector<Position> positions = glb.values_of<Position>(attributes.at("POSITION"));
      const std::vector<float> values = glb.values_of<float>(attributes.at("_CONFIDENCE"));
      for (std::size_t v = 0; v < positions.size(); ++v) by_position[positions[v]] = values.at(v);
    }
  }
  std::vector<float> confidence;
  for (const Vec3& vertex : vertices) confidence.push_back(by_position.at({vertex.x(), vertex.y(), vertex.z()}));
  return confidence;
} catch (const nlohmann::json::exception&) {
  return {};
} catch (const FrameError&) {
  return {};
} catch (const std::out_of_range&) {
  return {};  // A node has moved the vertices, or the file is not as its description says.
}

}  // namespace vrecon
