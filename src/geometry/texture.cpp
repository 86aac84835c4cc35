#include <vrecon/core/error.hpp>
#include <vrecon/geometry/texture.hpp>

namespace vrecon {
namespace {

template <class Point>
void check_indexed_points(const std::vector<Point>& points, const std::vector<Vec3i>& faces, const char* name) {
  for (std::size_t p = 0; p < points.size(); ++p) {
    if (!points[p].allFinite()) throw Error("{} {} is not finite", name, p);
  }
  for (std::size_t f = 0; f < faces.size(); ++f) {
    for (const int p : faces[f]) {
      if (p < 0 || p >= std::ssize(points)) throw Error("face {} has {} {}; there are {}", f, name, p, points.size());
    }
  }
}

}  // namespace

void validate(const Mesh& mesh, const Texture& texture) {
  check_indexed_points(mesh.vertices, mesh.faces, "vertex");
  for (const auto& [name, count] :
       {std::pair("colours", mesh.colors.size()), {"confidences", mesh.confidence.size()}}) {
    if (count != 0 && count != mesh.vertices.size())
      throw Error("there are {} {}; expected one for each of the {} vertices", count, name, mesh.vertices.size());
  }
  if (!std::ranges::all_of(mesh.confidence, [](float value) { return value >= 0 && value <= 1; }))
    throw Error("a confidence is out of range; expected 0 to 1");
  if (texture.empty()) return;
  check_indexed_points(texture.uvs, texture.faces, "texture coordinate");
  if (texture.faces.size() != mesh.faces.size())
    throw Error("the texture has {} faces; expected the mesh's {}", texture.faces.size(), mesh.faces.size());
  if (texture.image.empty()) throw Error("the texture has no image");
}

}  // namespace vrecon
