#pragma once

#include <string>
#include <vrecon/camera/lens.hpp>
#include <vrecon/core/light.hpp>

namespace vrecon {

/// The most photos that are used of one object. More would add time and little else.
inline constexpr int kMaxPhotos = 64;

/// The default for the longer side of a cropped photo, which is enough for a mesh of 100,000 vertices.
inline constexpr int kPhotoSidePx = 640;

/// Where a photo was taken from, and through what lens.
struct PosedCamera {
  std::string name;  ///< Messages call the photo by this name.
  Lens lens;

  /// In doubles, since the world may have any scale and origin.
  Eigen::Isometry3d world_from_camera = Eigen::Isometry3d::Identity();
};

/// What is kept of one photo of an object: a few megabytes, however large the photo was.
struct Photo {
  /// The whole photo at a low resolution, from which the surroundings are found.
  struct Background {
    Lens lens;                  ///< Describes the pixels of the two images below.
    Image<Vec3> color;          ///< The linear colours, which are clipped at the `white` of Photo::image.
    Image<float> object_share;  ///< The share of each pixel that lies inside the mask.
  };

  PosedCamera camera;     ///< The camera, whose lens describes the pixels of `image`.
  LinearImage image;      ///< The part of the photo around the object.
  Image<float> coverage;  ///< The share of each of those pixels that lies inside the mask.
  Background background;

  /// Returns false for a photo of the surroundings alone, whose `image` and `coverage` have no pixels.
  bool shows_object() const { return !coverage.empty(); }
};

/// Cuts the object out of a photo, and shrinks it to at most `side_px` a side. The mask is not 0 on the object, and is
/// all 0 for a photo of the surroundings alone. Throws an Error if the sizes differ from the lens's, or if the mask is
/// full or inverted.
Photo crop_photo(const PosedCamera& camera, const LinearImage& image, const Image<std::uint8_t>& mask,
                 int side_px = kPhotoSidePx);

}  // namespace vrecon
