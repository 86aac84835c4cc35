#pragma once

#include <vrecon/geometry/simplify.hpp>
#include <vrecon/geometry/texture.hpp>

#include "color/color_samples.hpp"

namespace vrecon {

/// One photo, as the colouring of a mesh used it.
struct BakingPhoto {
  Viewpoint viewpoint;
  const Image<Rgb>* image = nullptr;
  std::vector<ColorSample> glimpses;  ///< Of each vertex, after balance_photos.
  Vec3 gain = Vec3::Ones();           ///< What balance_photos gave.
};

/// A square texture for `target`, which was made from `colored`. It has that mesh's colours, plus what the photos show
/// between its vertices. Throws a FrameError if the mesh falls into more pieces than fit in the texture.
Texture bake_texture(const Simplified& target, const Mesh& colored, std::span<const BakingPhoto> photos, int side_px);

/// Throws unless it is from kLeastTexturePx to kMostTexturePx.
void check_texture_side(int side_px);

}  // namespace vrecon
