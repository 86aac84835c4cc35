#include "io/mesh/stored_confidence.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

namespace vrecon {
namespace {

/// Where the confidence lies among the properties of a PLY's vertex.
struct PlyLayout {
  std::string format;
  std::size_t vertex_count = 0;
  std::size_t property_count = 0, row_bytes = 0;
  std::size_t column = 0, offset = 0, confidence_bytes = 0;  ///< The last is 0 if there is no confidence.
};

/// Reads up to the end of the header. The vertices must be the first element, as all known writers have it.
PlyLayout read_ply_header(std::istream& file) {
  const std::map<std::string, std::size_t> type_bytes = {{"char", 1},  {"uchar", 1},   {"int8", 1},   {"uint8", 1},
                                                         {"short", 2}, {"ushort", 2},  {"int16", 2},  {"uint16", 2},
                                                         {"int", 4},   {"uint", 4},    {"int32", 4},  {"uint32", 4},
                                                         {"float", 4}, {"float32", 4}, {"double", 8}, {"float64", 8}};
  PlyLayout layout;
  int element_count = 0;
  for (std::string line; std::getline(file, line) && !line.starts_with("end_header");) {
    std::istringstream words(line);
    std::string keyword, kind, name;
    words >> keyword >> kind;
    if (keyword == "format") layout.format = kind;
    if (keyword == "element" && ++element_count == 1 && kind == "vertex") words >> layout.vertex_count;
    if (keyword != "property" || element_count != 1) continue;
    if (!type_bytes.contains(kind)) return {};
    words >> name;
    if (name == "confidence" && (kind.starts_with("float") || kind == "double")) {
      layout.column = layout.property_count;
      layout.offset = layout.row_bytes;
      layout.confidence_bytes = type_bytes.at(kind);
    }
    ++layout.property_count;
    layout.row_bytes += type_bytes.at(kind);
  }
  return layout;
}

template <class T>
T value_at(std::string_view bytes, std::size_t offset) {
  T value{};
  const std::string_view own = bytes.substr(offset, sizeof(T));
  std::memcpy(&value, std::to_address(own.begin()), own.size());
  return value;
}

/// Reads the next vertex, and returns its confidence.
float read_ply_row(std::istream& file, const PlyLayout& layout) {
  if (layout.format == "ascii") {
    std::vector<double> values(layout.property_count);
    for (double& value : values) file >> value;
    return float(values[layout.column]);
  }
  std::string row(layout.row_bytes, '\0');
  file.read(row.data(), std::ssize(row));
  std::string number = row.substr(layout.offset, layout.confidence_bytes);
  if (layout.format == "binary_big_endian") std::ranges::reverse(number);
  return number.size() == sizeof(float) ? value_at<float>(number, 0) : float(value_at<double>(number, 0));
}

/// A GLB file's two chunks: its description in JSON, and its buffer.
struct Glb {
  nlohmann::json json;
  std::string_view buffer;

  explicit Glb(std::string_view bytes) {
    constexpr std::size_t kJsonLengthAt = 12, kJsonAt = 20, kChunkHeaderBytes = 8;
    const std::size_t json_bytes = value_at<std::uint32_t>(bytes, kJsonLengthAt);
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
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = value_at<T>(buffer, first + i * stride);
    return values;
  }
};

}  // namespace

std::vector<float> read_ply_confidence(const Path& path, std::size_t vertex_count) {
  std::ifstream file(path, std::ios::binary);
  const PlyLayout layout = read_ply_header(file);
  if (layout.confidence_bytes == 0 || layout.vertex_count != vertex_count) return {};
  std::vector<float> confidence(vertex_count);
  for (float& value : confidence) value = read_ply_row(file, layout);
  return file ? confidence : std::vector<float>();
}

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
} catch (const std::out_of_range&) {
  return {};  // A node has moved the vertices, or the file is not as its description says.
}

}  // namespace vrecon
