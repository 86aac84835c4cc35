#include <fmt/format.h>

#include <cstring>
#include <fstream>

#include "io/ply/ply_format.hpp"

namespace vrecon {

std::string encode_ply(const Mesh& mesh, const Eigen::Vector3d& origin_m, const Texture& texture,
                       const std::string& image_name) {
  const bool has_doubles = !origin_m.isZero(0), has_texture = !texture.empty();
  const bool has_colors = !mesh.colors.empty(), has_confidence = !mesh.confidence.empty();
  std::string bytes = fmt::format("ply\nformat binary_little_endian 1.0\ncomment {}; metres\n", kOwnMark);
  if (has_texture) bytes += fmt::format("comment TextureFile {}\n", image_name);
  bytes += fmt::format("element vertex {0}\nproperty {1} x\nproperty {1} y\nproperty {1} z\n", mesh.vertices.size(),
                       has_doubles ? "double" : "float");
  if (has_colors) bytes += "property uchar red\nproperty uchar green\nproperty uchar blue\n";
  if (has_confidence) bytes += "property float confidence\n";
  bytes += fmt::format("element face {}\nproperty list uchar int vertex_indices\n", mesh.faces.size());
  if (has_texture) bytes += "property list uchar float texcoord\n";
  bytes += "end_header\n";

  const std::size_t vertex_bytes = 3 * (has_doubles ? sizeof(double) : sizeof(float)) + (has_colors ? sizeof(Rgb) : 0) +
                                   (has_confidence ? sizeof(float) : 0);
  // A face has a list of three indices, and perhaps one of six texture coordinates. Each starts with a byte of length.
  const std::size_t face_bytes = 1 + 3 * sizeof(int) + (has_texture ? 1 + 6 * sizeof(float) : 0);
  std::size_t at = bytes.size();
  bytes.resize(at + mesh.vertices.size() * vertex_bytes + mesh.faces.size() * face_bytes);
  const auto put = [&]<class T>(const T* values, std::size_t count) {
    std::memcpy(&bytes[at], values, count * sizeof(T));
    at += count * sizeof(T);
  };
  for (std::size_t v = 0; v < mesh.vertices.size(); ++v) {
    if (has_doubles) {
      put(Eigen::Vector3d(origin_m + mesh.vertices[v].cast<double>()).data(), 3);
    } else {
      put(mesh.vertices[v].data(), 3);
    }
    if (has_colors) put(mesh.colors[v].data(), 3);
    if (has_confidence) put(&mesh.confidence[v], 1);
  }
  for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
    bytes[at++] = 3;
    put(mesh.faces[f].data(), 3);
    if (!has_texture) continue;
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
