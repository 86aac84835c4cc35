#pragma once

#include <vrecon/geometry/mesh.hpp>
#include <vrecon/geometry/texture.hpp>

namespace vrecon {

inline constexpr int kGutterPx = 2;  ///< Around each chart, so that filtering does not reach into the next.

/// Faces that lie flat together in a texture.
struct Chart {
  std::vector<int> faces;
  Eigen::AlignedBox2i box_px;  ///< The texels that are its own, with the gutter.
};

/// Fills in the texture's uvs and faces, at one scale for all and without overlaps.
std::vector<Chart> unwrap(const Mesh& mesh, int side_px, Texture& texture);

inline float cross(const Vec2& a, const Vec2& b) { return a.x() * b.y() - a.y() * b.x(); }

}  // namespace vrecon
