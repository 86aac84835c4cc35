#include "color/baking.hpp"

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
    for (const Texel& texel : list_texels(charts[c], texture)) {
      const Vec3i& face = mesh.faces[texel.face];
      const Vec3 point_m = interpolate(mesh.vertices, face, texel.barycentric);
      texture.image.pixels[texel.pixel] =
          to_rgb(painter.paint(target.sources[face[texel.nearest_corner()]], point_m).color);
      painted.pixels[texel.pixel] = 1;
    }
  });
  fill_gaps(std::move(painted), texture.image);
  return texture;
}

}  // namespace vrecon
