#include <fmt/format.h>

#include <cstring>
#include <vrecon/io/mesh_file.hpp>

namespace vrecon {
namespace {

constexpr std::string_view kOpening = "ply\nformat binary_little_endian 1.0\ncomment made by vrecon; metres\n";

}  // namespace

void write_ply(const Path& path, const Mesh& mesh, const Eigen::Vector3d& origin_m) {
  const bool colored = !mesh.colors.empty(), rated = !mesh.confidence.empty(), far = !origin_m.isZero(0);
  const std::string coordinates =
      fmt::format("property {0} x\nproperty {0} y\nproperty {0} z\n", far ? "double" : "float");
  std::string bytes = fmt::format(
      "{}element vertex {}\n{}{}{}"
      "element face {}\nproperty list uchar int vertex_indices\nend_header\n",
      kOpening, mesh.vertices.size(), coordinates,
      colored ? "property uchar red\nproperty uchar green\nproperty uchar blue\n" : "",
      rated ? "property float confidence\n" : "", mesh.faces.size());
  std::size_t at = bytes.size();
  bytes.resize(at + mesh.vertices.size() * ((far ? 24 : 12) + (colored ? 3 : 0) + (rated ? 4 : 0)) +
               mesh.faces.size() * 13);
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
  for (const Vec3i& face : mesh.faces) {
    bytes[at++] = 3;
    put(face.data(), 3);
  }
  write_file(path, bytes);
}

bool is_own_ply(const Path& path) { return file_starts_with(path, kOpening); }

}  // namespace vrecon
