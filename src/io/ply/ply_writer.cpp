#include <fmt/format.h>

#include <cstring>
#include <fstream>

#include "io/ply/ply_format.hpp"

namespace vrecon {
namespace {

struct PlyProperties {
  bool double_positions = false, colors = false, confidence = false, texture = false;

  std::size_t vertex_bytes() const {
    const std::size_t position_bytes = 3 * (double_positions ? sizeof(double) : sizeof(float));
    return position_bytes + (colors ? sizeof(Rgb) : 0) + (confidence ? sizeof(float) : 0);
  }

  /// A face has a list of three indices, and perhaps one of six texture coordinates. Each starts with a byte of length.
  std::size_t face_bytes() const { return 1 + 3 * sizeof(int) + (texture ? 1 + 6 * sizeof(float) : 0); }
};

std::string ply_header(const Mesh& mesh, const PlyProperties& has, const std::string& image_name) {
  std::string text = fmt::format("ply\nformat binary_little_endian 1.0\ncomment {}; metres\n", kOwnMark);
  if (has.texture) text += fmt::format("comment TextureFile {}\n", image_name);
  text += fmt::format("element vertex {0}\nproperty {1} x\nproperty {1} y\nproperty {1} z\n", mesh.vertices.size(),
                      has.double_positions ? "double" : "float");
  if (has.colors) text += "property uchar red\nproperty uchar green\nproperty uchar blue\n";
  if (has.confidence) text += "property float confidence\n";
  text += fmt::format("element face {}\nproperty list uchar int vertex_indices\n", mesh.faces.size());
  if (has.texture) text += "property list uchar float texcoord\n";
  return text + "end_header\n";
}

}  // namespace

std::string encode_ply(const Mesh& mesh, const Eigen::Vector3d& origin_m, const Texture& texture,
                       const std::string& image_name) {
  const PlyProperties has{.double_positions = !origin_m.isZero(0),
                          .colors = !mesh.colors.empty(),
                          .confidence = !mesh.confidence.empty(),
                          .texture = !texture.empty()};
  std::string bytes = ply_header(mesh, has, image_name);
  std::size_t at = bytes.size();
  bytes.resize(at + mesh.vertices.size() * has.vertex_bytes() + mesh.faces.size() * has.face_bytes());
  const auto put = [&]<class T>(const T* values, std::size_t count) {
    std::memcpy(&bytes[at], values, count * sizeof(T));
    at += count * sizeof(T);
  };
  for (std::size_t v = 0; v < mesh.vertices.size(); ++v) {
    if (has.double_positions) {
      put(Eigen::Vector3d(origin_m + mesh.vertices[v].cast<double>()).data(), 3);
    } else {
      put(mesh.vertices[v].data(), 3);
    }
    if (has.colors) put(mesh.colors[v].data(), 3);
    if (has.confidence) put(&mesh.confidence[v], 1);
  }
  for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
    bytes[at++] = 3;
    put(mesh.faces[f].data(), 3);
    if (!has.texture) continue;
    bytes[at++] = 6;
    // PLY's texture coordinates start at the image's bottom.
    for (const int uv : texture.faces[f]) put(Vec2(texture.uvs[uv].x(), 1 - texture.uvs[uv].y()).data(), 2);
  }
  return bytes;
}

void write_ply(const Path& path, const Mesh& mesh, const Eigen::Vector3d& origin_m) {
  write_file(path, encode_ply(mesh, origin_m, {}, {}));
}

bool has_own_mark(const Path& path) {
  constexpr std::size_t kSearchedBytes = 80;
  std::string opening(kSearchedBytes, '\0');
  std::ifstream(path, std::ios::binary).read(opening.data(), std::ssize(opening));
  return opening.find(kOwnMark) != std::string::npos;
}

}  // namespace vrecon
