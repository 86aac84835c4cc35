#pragma once

#include <vector>
#include <vrecon/core/image.hpp>

namespace vrecon {

inline constexpr int kLeastTexturePx = 256;  ///< The shortest side that a texture may have.
inline constexpr int kMostTexturePx = 8192;  ///< The longest side that a texture may have.

/// A texture atlas for a mesh. It has its own indices, so that the mesh keeps its shared vertices and stays closed.
struct Texture {
  Image<Rgb> image;          ///< The colours.
  std::vector<Vec2> uvs;     ///< Places in the image, from (0, 0) at its top left corner to (1, 1).
  std::vector<Vec3i> faces;  ///< For each face of the mesh, its corners in `uvs`. Each uv belongs to one vertex.

  /// Returns whether there is no texture.
  bool empty() const { return faces.empty(); }
};

}  // namespace vrecon
