#pragma once

#include <numeric>
#include <vrecon/geometry/mesh.hpp>
#include <vrecon/geometry/texture.hpp>

namespace vrecon {

/// Returns the mesh's vertex for each texture coordinate, or for each vertex if the texture is empty. Formats that have
/// one index for all attributes need a vertex for each of these, so that those on the texture's seams are repeated.
inline std::vector<int> vertex_of_each_corner(const Mesh& mesh, const Texture& texture) {
  std::vector<int> vertices(texture.empty() ? mesh.vertices.size() : texture.uvs.size());
  if (texture.empty()) std::iota(vertices.begin(), vertices.end(), 0);
  for (std::size_t f = 0; f < texture.faces.size(); ++f) {
    for (int i = 0; i < 3; ++i) vertices[texture.faces[f][i]] = mesh.faces[f][i];
  }
  return vertices;
}

}  // namespace vrecon
