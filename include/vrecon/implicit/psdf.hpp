#pragma once

#include <span>
#include <vrecon/depth/depth_map.hpp>

/// The PSDF encoder: what one camera knows about a point, as 16 numbers from -1 to 1. A point's projective signed
/// distance (PSDF) is the depth measured at its pixel less its own: positive in front of the surface.
/// Link vrecon::implicit.
///
///     std::array<float, kPsdfFeatures> features;
///     encode_psdf(map).view().encode(point_m, floor_m, features.data());
namespace vrecon {

enum PsdfFeature : std::uint8_t {
  kPsdf,        ///< Along the surface's normal, truncated at 1 cm.
  kFineDetail,  ///< What less smoothing would add to that.
  kCoarseDetail,
  kPsdf35mm,
  kPsdf100mm,
  kPsdf350mm,
  kPsdfNearest,  ///< Against the nearest depth within 2 pixels.
  kPsdfFarthest,
  kIncidence,    ///< A step in depth times this is the step along the normal.
  kSupport,      ///< 0 where the depth is borrowed from the nearest pixel that has one.
  kOutline12mm,  ///< Distance to the mask's outline, positive outside.
  kOutline60mm,
  kGap,  ///< Distance to the nearest pixel with depth.
  kRoughness,
  kHeight,     ///< Above the lowest point measured.
  kPixelSize,  ///< Never 0 inside the image. Outside it, every feature is 0.
  kPsdfFeatures
};

/// What the features of all points on one pixel's ray are made from.
struct alignas(64) PsdfPixel {
  std::array<float, kPsdfFeatures> values;
};

/// A pixel's value becomes a feature by taking off the point's depth, if it is one, and scaling it; `normal` counts
/// times the incidence.
struct PsdfScales {
  using Row = std::array<float, kPsdfFeatures>;
  Row is_depth = {1, 0, 0, 1, 1, 1, 1, 1};
  Row plain = {0, 0, 0, 1 / 0.035f, 10, 1 / 0.35f, 1 / 0.03f, 1 / 0.03f, 1, 1, 1 / 0.012f, 1 / 0.06f, 25};
  Row normal = {100, 400, 400, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 200};
};

/// One camera's PsdfPixels, as kernels hold them.
struct PsdfView {
  Crop crop;
  ImageView<const PsdfPixel> pixels;

  /// Writes the kPsdfFeatures of a point.
  VRECON_HOST_DEVICE void encode(const Vec3& point_m, float floor_m, float* features) const {
    blend(crop.locate(point_m), point_m.y() - floor_m, features);
  }

  /// `seen` is what Crop::locate gave. Each of the four pixels around it is truncated before they are blended, so no
  /// surface appears between the two sides of a depth edge.
  VRECON_HOST_DEVICE void blend(const Vec3& seen, float height_m, float* __restrict features) const {
    constexpr PsdfScales kScales;
    const int x = int(seen.x()), y = int(seen.y());
    const float z = seen.z(), right = seen.x() - float(x), down = seen.y() - float(y);
    std::array<float, kPsdfFeatures> sum{};
    for (int corner = 0; corner < 4 && z > 0; ++corner) {
      const std::array<float, kPsdfFeatures>& v = pixels(x + corner % 2, y + corner / 2).values;
      const float weight = (corner % 2 == 1 ? right : 1 - right) * (corner / 2 == 1 ? down : 1 - down);
      for (int f = 0; f < kPsdfFeatures; ++f)
        sum[f] +=
            weight *
            clamp((v[f] - z * kScales.is_depth[f]) * (kScales.plain[f] + v[kIncidence] * kScales.normal[f]), -1, 1);
    }
    for (int f = 0; f < kPsdfFeatures; ++f) features[f] = sum[f];
    finish(z, height_m, features);
  }

  /// The features that no pixel holds.
  VRECON_HOST_DEVICE void finish(float z, float height_m, float* features) const {
    if (z == 0) return;
    features[kHeight] = clamp(3 * height_m - 0.8f, -1, 0);
    features[kPixelSize] = clamp(0.3f + 50 * z / crop.viewpoint.lens.fx, 0, 1);
  }
};

struct PsdfImage {
  Crop crop;
  DeviceImage<PsdfPixel> pixels;

  PsdfView view() const { return {crop, pixels.view()}; }
};

/// On the map's device.
PsdfImage encode_psdf(const DepthMap& map);

}  // namespace vrecon
