#pragma once

#include <vrecon/geometry/mesh.hpp>
#include <vrecon/geometry/texture.hpp>

namespace vrecon {

/// A chart is a connected set of faces that lie flat together in a texture.
using Chart = std::vector<int>;

/// Cuts a mesh into charts, and packs them into a square texture without overlaps. Heads get finer texels than the
/// rest. It fills in the texture's uvs and faces, but not its image. Throws a FrameError if too many charts result.
std::vector<Chart> unwrap(const Mesh& mesh, int side_px, Texture& texture);

/// Returns twice the signed area of the triangle that two vectors span.
inline float cross(const Vec2& a, const Vec2& b) { return a.x() * b.y() - a.y() * b.x(); }

}  // namespace vrecon
