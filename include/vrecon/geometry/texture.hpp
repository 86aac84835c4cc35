#pragma once

#include <vector>
#include <vrecon/core/image.hpp>
#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

inline constexpr int kLeastTexturePx = 256;  ///< Of a side.
inline constexpr int kMostTexturePx = 8192;  ///< Of a side.

/// A texture atlas for a mesh. It has its own indices, so that the mesh keeps its shared vertices and stays closed.
struct Texture {
  Image<Rgb> image;
  std::vector<Vec2> uvs;     ///< Places in the image, from (0, 0) at its top left corner to (1, 1).
  std::vector<Vec3i> faces;  ///< For each face of the mesh, its corners in `uvs`. Each uv belongs to one vertex.

  bool empty() const { return faces.empty(); }
};

/// Throws an Error that names the fault if an index is out of range, a number is not finite, or the arrays' sizes
/// disagree. The stages do not check the meshes that they are given, so call it on one from elsewhere.
void validate(const Mesh& mesh, const Texture& texture = {});

}  // namespace vrecon
