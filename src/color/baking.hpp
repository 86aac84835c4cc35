#pragma once

#include <vrecon/geometry/simplify.hpp>
#include <vrecon/geometry/texture.hpp>

#include "color/color_samples.hpp"

namespace vrecon {

/// This is one photo, as the colouring of a mesh used it.
struct BakingPhoto {
  Viewpoint viewpoint;
  const Image<Rgb>* image = nullptr;
  std::vector<ColorSample> samples;  ///< There is one for each vertex, as balance_photos left it.
  Vec3 gain = Vec3::Ones();          ///< This is what balance_photos found for the photo.
};

/// Returns a square texture for `target`, which was simplified from `colored`. It has that mesh's colours, plus the
/// detail that the photos show between its vertices. Throws a FrameError if the mesh falls into more charts than fit.
Texture bake_texture(const Simplified& target, const Mesh& colored, std::span<const BakingPhoto> photos, int side_px);

/// Throws unless the side is from kLeastTexturePx to kMostTexturePx.
void check_texture_side(int side_px);

}  // namespace vrecon
