#pragma once

#include "color/atlas.hpp"

namespace vrecon {

/// This is a texel that shows a point of a mesh. One in a chart's gutter shows the nearest point of the chart.
struct Texel {
  int pixel = 0;  ///< This is its index in the texture's image.
  int face = 0;
  Vec3 barycentric = Vec3::Zero();

  /// Returns the corner of the face that it lies nearest to.
  int nearest_corner() const {
    int corner = 0;
    barycentric.maxCoeff(&corner);
    return corner;
  }
};

/// Interpolates values that are given at a mesh's vertices.
inline Vec3 interpolate(std::span<const Vec3> values, const Vec3i& face, const Vec3& barycentric) {
  return barycentric[0] * values[face[0]] + barycentric[1] * values[face[1]] + barycentric[2] * values[face[2]];
}

/// Returns the texels of a chart and of its gutter, row by row. The texture's image must have its size.
std::vector<Texel> list_texels(const Chart& chart, const Texture& texture);

/// Floods the colours of the `painted` pixels outward over the rest, since mipmaps blend texels from that far.
void fill_gaps(Image<std::uint8_t> painted, Image<Rgb>& image);

}  // namespace vrecon
