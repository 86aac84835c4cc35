#include <fmt/compile.h>

#include "io/mesh/mesh_formats.hpp"

namespace vrecon {

std::string encode_obj(const Mesh& mesh, const Texture& texture, const std::string& material_name) {
  std::string text = fmt::format("# {}; metres\n", kOwnMark);
  const auto out = std::back_inserter(text);
  if (!texture.empty()) text += fmt::format("mtllib {}\n", material_name);
  std::array<std::string, 256> levels;  // Each colour level is formatted only once.
  for (int level = 0; level < 256; ++level) levels[level] = fmt::format(" {:.4f}", level / 255.0);
  // A textured mesh gets no vertex colours, since some programs would multiply the texture by them.
  const bool colored = !mesh.colors.empty() && texture.empty();
  for (std::size_t v = 0; v < mesh.vertices.size(); ++v) {
    fmt::format_to(out, FMT_COMPILE("v {} {} {}"), mesh.vertices[v].x(), mesh.vertices[v].y(), mesh.vertices[v].z());
    if (colored) {
      for (const std::uint8_t level : mesh.colors[v]) text += levels[level];
    }
    text += '\n';
  }
  // OBJ's texture coordinates start at the image's bottom, and its indices at 1. "s 1" asks for smooth shading.
  for (const Vec2& uv : texture.uvs) fmt::format_to(out, FMT_COMPILE("vt {} {}\n"), uv.x(), 1 - uv.y());
  text += texture.empty() ? "s 1\n" : "usemtl photos\ns 1\n";
  for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
    text += 'f';
    for (int i = 0; i < 3; ++i) {
      fmt::format_to(out, FMT_COMPILE(" {}"), mesh.faces[f][i] + 1);
      if (!texture.empty()) fmt::format_to(out, FMT_COMPILE("/{}"), texture.faces[f][i] + 1);
    }
    text += '\n';
  }
  return text;
}

std::string encode_mtl(const std::string& image_name) {
  return fmt::format("# {}\nnewmtl photos\nKd 1 1 1\nKs 0 0 0\nillum 1\nmap_Kd {}\n", kOwnMark, image_name);
}

}  // namespace vrecon
