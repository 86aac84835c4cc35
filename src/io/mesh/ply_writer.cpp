#include <fmt/format.h>

#include <cstring>

#include "io/mesh/mesh_formats.hpp"

namespace vrecon {

std::string encode_ply(const Mesh& mesh, const Eigen::Vector3d& origin_m, const Texture& texture,
                       const std::string& image_name) {
  const bool colored = !mesh.colors.empty(), rated = !mesh.confidence.empty(), far = !origin_m.isZero(0);
  const bool textured = !texture.empty();
  std::string bytes = fmt::format("ply\nformat binary_little_endian 1.0\ncomment {}; metres\n", kOwnMark);
  if (textured) bytes += fmt::format("comment TextureFile {}\n", image_name);
  bytes += fmt::format("element vertex {0}\nproperty {1} x\nproperty {1} y\nproperty {1} z\n", mesh.vertices.size(),
                       far ? "double" : "float");
  if (colored) bytes += "property uchar red\nproperty uchar green\nproperty uchar blue\n";
  if (rated) bytes += "property float confidence\n";
  bytes += fmt::format("element face {}\nproperty list uchar int vertex_indices\n{}end_header\n", mesh.faces.size(),
                       textured ? "property list uchar float texcoord\n" : "");
  std::size_t at = bytes.size();
  bytes.resize(at + mesh.vertices.size() * ((far ? 24 : 12) + (colored ? 3 : 0) + (rated ? 4 : 0)) +
               mesh.faces.size() * (textured ? 13 + 25 : 13));
  const auto put = [&]<class T>(const T* values, std::size_t count) {
    std::memcpy(&bytes[at], values, count * sizeof(T));
    at += count * sizeof(T);
  };
  for (std::size_t v = 0; v < mesh.vertices.size(); ++v) {
    if (far) {
      put(Eigen::Vector3d(origin_m + mesh.vertices[v].cast<double>()).data(), 3);
    } else {
      put(mesh.vertices[v].data(), 3);
    }
    if (colored) put(mesh.colors[v].data(), 3);
    if (rated) put(&mesh.confidence[v], 1);
  }
  for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
    bytes[at++] = 3;
    put(mesh.faces[f].data(), 3);
    if (!textured) continue;
    bytes[at++] = 6;
    for (const int uv : texture.faces[f]) put(Vec2(texture.uvs[uv].x(), 1 - texture.uvs[uv].y()).data(), 2);
  }
  return bytes;
}

}  // namespace vrecon
