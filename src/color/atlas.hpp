#pragma once

#include <vrecon/geometry/mesh.hpp>
#include <vrecon/geometry/texture.hpp>

namespace vrecon {

/// Each chart has this margin around it, so that texture filtering does not reach into the next.
inline constexpr int kGutterPx = 2;

/// A chart is a connected set of faces that lie flat together in a texture.
struct Chart {
  std::vector<int> faces;
  Eigen::AlignedBox2i box_px;  ///< These texels are its own, the gutter included.
};

/// Cuts a mesh into charts, and packs them into a square texture at one scale and without overlaps. It fills in the
/// texture's uvs and faces, but not its image. Throws a FrameError if there are too many charts to fit.
std::vector<Chart> unwrap(const Mesh& mesh, int side_px, Texture& texture);

/// Returns twice the signed area of the triangle that two vectors span.
inline float cross(const Vec2& a, const Vec2& b) { return a.x() * b.y() - a.y() * b.x(); }

}  // namespace vrecon
