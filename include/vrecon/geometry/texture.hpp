#pragma once

#include <vector>
#include <vrecon/core/image.hpp>

namespace vrecon {

inline constexpr int kLeastTexturePx = 256, kMostTexturePx = 8192;

/// A picture, and where a mesh's faces lie in it. The mesh keeps its shared vertices, and so stays closed.
struct Texture {
  Image<Rgb> image;
  std::vector<Vec2> uvs;     ///< From (0, 0) at the image's top left corner to (1, 1).
  std::vector<Vec3i> faces;  ///< For each face of the mesh, its corners in `uvs`. Each uv belongs to one vertex.

  bool empty() const { return faces.empty(); }
};

}  // namespace vrecon
