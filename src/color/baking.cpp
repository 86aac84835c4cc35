#include <vrecon/color/baking.hpp>

#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>

#include "color/texels.hpp"

namespace vrecon {

void check_texture_side(int side_px) {
  if (side_px < kLeastTexturePx || side_px > kMostTexturePx)
    throw Error("the texture is {} pixels a side; expected {} to {}", side_px, kLeastTexturePx, kMostTexturePx);
}

Texture bake_texture(const Simplified& target, const Painter& painter, int side_px) {
  check_texture_side(side_px);
  const Mesh& mesh = target.mesh;
  Texture texture;
  const std::vector<Chart> charts = unwrap(mesh, side_px, texture);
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
