#pragma once

#include <vrecon/color/painter.hpp>

#include "color/atlas.hpp"

namespace vrecon {

inline constexpr Rgb kUnpaintedGrey = {128, 128, 128};

/// A texel that shows a point of a mesh. One in a chart's gutter shows the nearest point of the chart.
struct Texel {
  int pixel = 0;  ///< Its index in the texture's image.
  int face = 0;
  Vec3 barycentric = Vec3::Zero();

  int nearest_corner() const {
    int corner = 0;
    barycentric.maxCoeff(&corner);
    return corner;
  }
};

inline Vec3 interpolate(std::span<const Vec3> values, const Vec3i& face, const Vec3& barycentric) {
  return barycentric[0] * values[face[0]] + barycentric[1] * values[face[1]] + barycentric[2] * values[face[2]];
}

/// Returns the barycentric coordinates of a point on a face.
inline Vec3 barycentric_of(const Mesh& mesh, const Vec3i& face, const Vec3& point_m) {
  Vec3 areas;
  for (int k = 0; k < 3; ++k)
    areas[k] = (mesh.vertices[face[(k + 1) % 3]] - point_m).cross(mesh.vertices[face[(k + 2) % 3]] - point_m).norm();
  areas.array() += 1e-20f;
  return areas / areas.sum();
}

/// Returns the texels of a chart and of its gutter, row by row. The texture's image must have its size.
std::vector<Texel> list_texels(const Chart& chart, const Texture& texture);

/// Calls `use(texel, paint)` for each of some texels of a mesh. `matches` has, for each of its vertices, one of the
/// painter's that lies near it.
template <class Use>
void paint_texels(std::span<const Texel> texels, const Mesh& mesh, std::span<const int> matches, const Painter& painter,
                  const Use& use) {
  Painter::Neighbourhood around;
  for (int last_face = -1; const Texel& texel : texels) {
    const Vec3i& face = mesh.faces[texel.face];
    const Vec3 point_m = interpolate(mesh.vertices, face, texel.barycentric);
    if (std::exchange(last_face, texel.face) != texel.face) {
      painter.gather(matches[face[texel.nearest_corner()]], point_m, around);
    } else if (!painter.can_share(around, point_m)) {
      painter.gather(around.vertex, point_m, around);
    }
    use(texel, painter.paint(around, point_m));
  }
}

/// Floods the colours of the `painted` pixels outward over the rest, since mipmaps blend texels from that far.
void fill_gaps(Image<std::uint8_t> painted, Image<Rgb>& image);

}  // namespace vrecon
