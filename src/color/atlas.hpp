#pragma once

#include <vrecon/color/baking.hpp>

namespace vrecon {

/// A connected set of faces that lie flat together in a texture.
using Chart = std::vector<int>;

/// Cuts a mesh into charts, and packs them into a square texture without overlaps, as bake_texture() describes. It
/// fills in the texture's uvs and faces, but not its image.
std::vector<Chart> unwrap(const Mesh& mesh, int side_px, Texture& texture, std::span<const float> weights = {},
                          const BakingOptions& options = {});

/// Returns twice the signed area of the triangle that two vectors span.
inline float cross(const Vec2& a, const Vec2& b) { return a.x() * b.y() - a.y() * b.x(); }

}  // namespace vrecon
