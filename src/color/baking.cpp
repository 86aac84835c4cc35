#include <vrecon/color/baking.hpp>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>

#include "color/texels.hpp"

namespace vrecon {

void check_texture_side(int side_px) {
  if (side_px < kLeastTexturePx || side_px > kMostTexturePx)
    throw Error("the texture is {} pixels a side; expected {} to {}", side_px, kLeastTexturePx, kMostTexturePx);
}

Texture bake_texture(const Simplified& target, const Painter& painter, int side_px, std::span<const float> weights,
                     const BakingOptions& options) {
  check_texture_side(side_px);
  check_settings(options);
  const auto is_vertex = [&](int v) { return v >= 0 && v < std::ssize(painter.mesh().vertices); };
  if (target.sources.size() != target.mesh.vertices.size() || !std::ranges::all_of(target.sources, is_vertex))
    throw Error("the mesh to be baked was not simplified from the painter's");
  const Mesh& mesh = target.mesh;
  Texture texture;
  const std::vector<Chart> charts = unwrap(mesh, side_px, texture, weights, options);
  texture.image = {side_px, side_px};
  Image<std::uint8_t> painted(side_px, side_px);
  parallel_for(std::ssize(charts), [&](std::int64_t c) {
    paint_texels(list_texels(charts[c], texture), mesh, target.sources, painter,
                 [&](const Texel& texel, const Painter::Paint& paint) {
                   texture.image.pixels[texel.pixel] = to_rgb(paint.color);
                   painted.pixels[texel.pixel] = 1;
                 });
  });
  fill_gaps(std::move(painted), texture.image);
  return texture;
}

}  // namespace vrecon
