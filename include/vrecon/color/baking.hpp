#pragma once

#include <vrecon/geometry/simplify.hpp>
#include <vrecon/geometry/texture.hpp>

#include <vrecon/color/painter.hpp>

namespace vrecon {

/// Returns a square texture for `target`, which was simplified from the painter's mesh. Throws a FrameError if the mesh
/// falls into more charts than fit.
Texture bake_texture(const Simplified& target, const Painter& painter, int side_px);

/// Throws unless the side is from kLeastTexturePx to kMostTexturePx.
void check_texture_side(int side_px);

}  // namespace vrecon
