#pragma once

#include <span>
#include <vrecon/depth/depth_map.hpp>

/// @file
/// The PSDF encoder says what one depth camera knows about a point in space, as 16 numbers from -1 to 1. These are
/// GeoNet's input, and can feed a network of your own: the encoder needs no weights. Link vrecon::implicit.
///
/// A point's projective signed distance (PSDF) is the depth measured at its pixel less the point's own depth, so it is
/// positive in front of the surface. Function4D (Yu et al. 2021) gives its network one truncated PSDF. The features
/// here add more truncations, and cues to how far the measurement can be trusted; PsdfFeature lists them.
///
/// To use it alone, prepare a View that has depth and a mask, encode it once, and then ask about any number of points:
///
///     DepthMap map;
///     if (prepare_depth(view, camera, map) != PrepareStatus::kOk) return;  // No depth is left on the subject.
///     const PsdfImage image = encode_psdf(map);
///
///     std::array<float, kPsdfFeatures> features;
///     image.view().encode(point_m, floor_m, features.data());
///     const bool in_front = features[kPsdf] > 0;
///
/// Points are in metres, in the frame that `camera.world_from_depth` leads to. Only the feature kHeight needs +Y to be
/// up in that frame, and `floor_m` to be the floor's y. Several threads may call encode() at once. If the map is on a
/// GPU, only kernels may call it. For several cameras at once, see Observation in observation.hpp.

namespace vrecon {

/// The indices of the features. A feature that is "truncated at d" is a distance divided by d, and limited to the range
/// from -1 to 1. Outside the camera's image, every feature is 0.
enum PsdfFeature : std::uint8_t {
  kPsdf,          ///< The PSDF along the normal of the smoothed surface, truncated at 1 cm.
  kFineDetail,    ///< What less smoothing would add to that distance, truncated at 2.5 mm.
  kCoarseDetail,  ///< What more smoothing would add to it, truncated at 2.5 mm.
  kPsdf35mm,      ///< The PSDF along the camera's axis, truncated at 35 mm.
  kPsdf100mm,     ///< The same, truncated at 100 mm.
  kPsdf350mm,     ///< The same, truncated at 350 mm.
  kPsdfNearest,   ///< The PSDF to the nearest depth within 2 pixels, truncated at 3 cm.
  kPsdfFarthest,  ///< The PSDF to the farthest depth within 2 pixels, truncated at 3 cm.
  kIncidence,     ///< A step in depth times this is the step along the normal. It is near 1 where the surface faces the
                  ///< camera.
  kSupport,       ///< This share of the pixels around lies on the surface. It is 0 on a hole, which borrows the nearest
                  ///< depth.
  kOutline12mm,   ///< The distance to the mask's outline, positive outside, truncated at 12 mm.
  kOutline60mm,   ///< The same, truncated at 60 mm.
  kGap,           ///< The distance to the nearest pixel that has depth, truncated at 4 cm.
  kRoughness,     ///< The scatter of the depths about the surface, along its normal, truncated at 5 mm.
  kHeight,        ///< Rises from -0.8 at the floor to 0 at 27 cm above it, and stays 0 from there.
  kPixelSize,     ///< 0.3 plus a pixel's width at the point over 2 cm, up to 1. Never 0 inside the image.
  kPsdfFeatures
};

/// What the features of all points on one pixel's ray are made from. It fills one cache line.
struct alignas(64) PsdfPixel {
  std::array<float, kPsdfFeatures> values;  ///< Indexed by PsdfFeature. Depths and distances are in metres.
};

/// Tables that turn a PsdfPixel's values into the features of a point at depth z:
///
///     feature = clamp((value - z * is_depth) * (plain + incidence * normal), -1, 1)
///
/// The trained weights depend on them.
struct PsdfScales {
  /// A row has an entry for each PsdfFeature.
  using Row = std::array<float, kPsdfFeatures>;

  Row is_depth{};  ///< 1 where the value is a depth, from which the point's own is subtracted.
  Row plain{};     ///< 1 over the truncation of a feature that is used as it is.
  Row normal{};    ///< 1 over the truncation of a feature that is measured along the normal.

  VRECON_HOST_DEVICE constexpr PsdfScales() {
    is_depth[kPsdf] = is_depth[kPsdf35mm] = is_depth[kPsdf100mm] = is_depth[kPsdf350mm] = 1;
    is_depth[kPsdfNearest] = is_depth[kPsdfFarthest] = 1;

    plain[kPsdf35mm] = 1 / 0.035f;
    plain[kPsdf100mm] = 10;
    plain[kPsdf350mm] = 1 / 0.35f;
    plain[kPsdfNearest] = plain[kPsdfFarthest] = 1 / 0.03f;
    plain[kIncidence] = plain[kSupport] = 1;
    plain[kOutline12mm] = 1 / 0.012f;
    plain[kOutline60mm] = 1 / 0.06f;
    plain[kGap] = 25;

    normal[kPsdf] = 100;
    normal[kFineDetail] = normal[kCoarseDetail] = 400;
    normal[kRoughness] = 200;
  }
};

/// Computes points' features from a PsdfImage. It owns nothing, so the image must outlive it.
struct PsdfView {
  Crop crop;                          ///< Projects points to the pixels.
  ImageView<const PsdfPixel> pixels;  ///< On the image's device.

  /// Writes the kPsdfFeatures features of a point. `floor_m` is the y of the floor.
  VRECON_HOST_DEVICE void encode(const Vec3& point_m, float floor_m, float* features) const {
    blend(crop.locate(point_m), point_m.y() - floor_m, features);
  }

  /// Does the same for a point that Crop::locate has projected already. The four pixels around it are truncated before
  /// they are interpolated, so that no surface appears between the two sides of a depth edge.
  VRECON_HOST_DEVICE void blend(const Vec3& projected, float height_m, float* __restrict features) const {
    constexpr PsdfScales kScales;
    const int x = int(projected.x()), y = int(projected.y());
    const float z = projected.z(), right = projected.x() - float(x), down = projected.y() - float(y);
    std::array<float, kPsdfFeatures> sum{};
    for (int corner = 0; corner < 4 && z > 0; ++corner) {
      const std::array<float, kPsdfFeatures>& values = pixels(x + corner % 2, y + corner / 2).values;
      const float weight = (corner % 2 == 1 ? right : 1 - right) * (corner / 2 == 1 ? down : 1 - down);
      for (int f = 0; f < kPsdfFeatures; ++f) {
        const float distance = values[f] - z * kScales.is_depth[f];
        const float scale = kScales.plain[f] + values[kIncidence] * kScales.normal[f];
        sum[f] += weight * clamp(distance * scale, -1, 1);
      }
    }
    for (int f = 0; f < kPsdfFeatures; ++f) features[f] = sum[f];
    finish(z, height_m, features);
  }

  /// Writes kHeight and kPixelSize, which no pixel holds, for a point at depth z. This is the last step of blend().
  VRECON_HOST_DEVICE void finish(float z, float height_m, float* features) const {
    constexpr float kHeightPerM = 3, kHeightAtFloor = -0.8f;
    constexpr float kPixelSizePerM = 50, kLeastPixelSize = 0.3f;
    if (z == 0) return;
    features[kHeight] = clamp(kHeightPerM * height_m + kHeightAtFloor, -1, 0);
    features[kPixelSize] = clamp(kLeastPixelSize + kPixelSizePerM * z / crop.viewpoint.lens.fx, 0, 1);
  }
};

/// One camera's encoded depth map. It owns its pixels, and does not need the map any more.
struct PsdfImage {
  Crop crop;                      ///< The map's own crop.
  DeviceImage<PsdfPixel> pixels;  ///< One for each pixel of the map.

  /// Returns the view that computes features.
  PsdfView view() const { return {.crop = crop, .pixels = pixels.view()}; }
};

/// Encodes a depth map, on its device. This does all the filtering, so that each point then costs one interpolation.
PsdfImage encode_psdf(const DepthMap& map);

}  // namespace vrecon
