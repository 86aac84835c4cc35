#pragma once

#include <string>
#include <vrecon/camera/lens.hpp>
#include <vrecon/core/light.hpp>

namespace vrecon {

inline constexpr int kMaxPhotos = 64;     ///< Of one object. More would add time and little else.
inline constexpr int kPhotoSidePx = 640;  ///< Enough for a mesh of 100,000 vertices.

/// Where a photo was taken from, and through what lens. The world may have any scale and origin, hence the doubles.
struct PosedCamera {
  std::string name;
  Lens lens;
  Eigen::Isometry3d world_from_camera = Eigen::Isometry3d::Identity();
};

/// What is kept of one photo of an object: a few megabytes, however large the photo was.
struct Photo {
  struct Patch {
    Vec3 ray;  ///< In the camera's axes, of length 1.
    Vec3 color;
  };

  PosedCamera camera;             ///< Its lens is that of `image`.
  LinearImage image;              ///< The part around the object.
  Image<float> coverage;          ///< The share of each of those pixels that lies inside the mask.
  std::vector<Patch> background;  ///< From all over the photo, well outside the mask.
};

/// Cuts the object out of a photo, and shrinks it to at most `side_px` a side. In `mask` the object is not 0.
/// Throws if the sizes differ from the lens's, or the mask is empty, full or inverted.
Photo crop_photo(const PosedCamera& camera, const LinearImage& image, const Image<std::uint8_t>& mask,
                 int side_px = kPhotoSidePx);

}  // namespace vrecon
