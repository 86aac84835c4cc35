#pragma once

#include <vrecon/color/painter.hpp>
#include <vrecon/geometry/simplify.hpp>

/// @file
/// Baking a texture. Link vrecon::core.
///
///     const Simplified fewer = simplify(painter.mesh(), 20000, head_weights(painter.mesh()));
///     const Texture texture = bake_texture(fewer, painter, 2048, head_weights(fewer.mesh));
namespace vrecon {

/// The atlas is made of charts, each an orthographic projection of the faces around a seed.
struct BakingOptions {
  float min_facing = 0.5f;  ///< A face may lean 60 degrees from its chart's direction, where it gets half the texels.
  /// A chart reaches a share of the root of the mesh's area from its seed. Large charts have fewer seams and gutters,
  /// and small ones fill the gaps between them, so the share falls as the mesh is covered.
  float first_chart_radius = 0.25f, last_chart_radius = 0.01f;

  Settings settings() {
    return {{"min_facing", &min_facing, 0.05, 0.99},
            {"first_chart_radius", &first_chart_radius, 0.001, 1},
            {"last_chart_radius", &last_chart_radius, 0.001, 1}};
  }
};

/// Returns a square texture for `target`, which was simplified from the painter's mesh. `weights` may have one for each
/// of its faces, which then get that many times their share of texels. Throws a FrameError if the mesh falls into more
/// charts than fit.
Texture bake_texture(const Simplified& target, const Painter& painter, int side_px, std::span<const float> weights = {},
                     const BakingOptions& options = {});

/// Throws unless the side is from kLeastTexturePx to kMostTexturePx.
void check_texture_side(int side_px);

}  // namespace vrecon
