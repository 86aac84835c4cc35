#pragma once

#include <span>
#include <vrecon/sensor/depth_map.hpp>

/// The PSDF encoder: what one camera knows about a point, as 16 numbers from -1 to 1. A point's projective signed
/// distance (PSDF) is the depth measured at its pixel less its own: positive in front of the surface.
/// Link vrecon::implicit.
///
///     PsdfEncoder encoder;
///     std::array<float, kPsdfFeatures> features;
///     encoder.encode(map).encode(point_m, floor_m, features.data());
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

/// Makes one PsdfPixel from the filtered images of a DepthMap.
struct GatherPsdfPixel {
  PlanesOf<ImageView<const float>> fine, middle, coarse;
  ImageView<const float> nearest_m, negated_farthest_m;
  ImageView<const float> to_depth, to_subject, to_background;  ///< Packed SeedOffsets.
  Lens lens;
  float median_m = 0, pixel_m = 0;
  ImageView<PsdfPixel> output;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const { gather(int(i % output.width), int(i / output.width)); }

  VRECON_HOST_DEVICE void gather(int column, int row) const {
    std::array<float, kPsdfFeatures>& v = output(column, row).values;
    const SeedOffset gap(to_depth(column, row));
    const float outside_px = SeedOffset(to_subject(column, row)).distance_px();
    const float outline_px =
        outside_px > 0 ? outside_px - 0.5f : 0.5f - SeedOffset(to_background(column, row)).distance_px();
    v = {};
    v[kOutline12mm] = v[kOutline60mm] = outline_px * pixel_m;
    v[kGap] = gap.distance_px() * pixel_m;
    v[kPsdf] = v[kPsdf35mm] = v[kPsdf100mm] = v[kPsdf350mm] = v[kPsdfNearest] = v[kPsdfFarthest] = median_m;
    if (!gap.found) return;

    const int x = column + gap.dx, y = row + gap.dy;
    const float z = middle.depth_m(x, y), per_z = 1 / z;
    const float slope_x = middle.slope_x_m(x, y) * per_z, slope_y = middle.slope_y_m(x, y) * per_z;
    v[kPsdf] = v[kPsdf35mm] = v[kPsdf100mm] = v[kPsdf350mm] = z;
    v[kFineDetail] = fine.depth_m(x, y) - z;
    v[kCoarseDetail] = coarse.depth_m(x, y) - z;
    v[kPsdfNearest] = nearest_m(x, y);
    v[kPsdfFarthest] = -negated_farthest_m(x, y);
    v[kIncidence] = 1 / sqrtf(square(slope_x * lens.fx) + square(slope_y * lens.fy) +
                              square(1 + slope_x * (float(x) - lens.cx) + slope_y * (float(y) - lens.cy)));
    v[kSupport] = middle.support(column, row);
    v[kRoughness] = middle.roughness_m(x, y);
  }
};

/// One camera's PsdfPixels, as kernels hold them.
struct PsdfView {
  Crop crop;
  ImageView<const PsdfPixel> pixels;

  /// Writes the kPsdfFeatures of a point. Each of the four pixels around it is truncated before they are blended, so
  /// no surface appears between the two sides of a depth edge.
  VRECON_HOST_DEVICE void encode(const Vec3& point_m, float floor_m, float* __restrict features) const {
    using Row = std::array<float, kPsdfFeatures>;
    constexpr Row kIsDepth = {1, 0, 0, 1, 1, 1, 1, 1};
    constexpr Row kScale = {0, 0, 0, 1 / 0.035f, 10, 1 / 0.35f, 1 / 0.03f, 1 / 0.03f, 1, 1, 1 / 0.012f, 1 / 0.06f, 25};
    constexpr Row kNormalScale = {100, 400, 400, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 200};

    const Vec3 seen = crop.locate(point_m);
    Row sum{};
    const int x = int(seen.x()), y = int(seen.y());
    const float z = seen.z(), right = seen.x() - float(x), down = seen.y() - float(y);
    for (int corner = 0; corner < 4 && z > 0; ++corner) {
      const Row& v = pixels(x + corner % 2, y + corner / 2).values;
      const float weight = (corner % 2 == 1 ? right : 1 - right) * (corner / 2 == 1 ? down : 1 - down);
      const float incidence = v[kIncidence];
      VRECON_VECTORIZE
      for (int f = 0; f < kPsdfFeatures; ++f) {
        sum[f] += weight * clamp((v[f] - z * kIsDepth[f]) * (kScale[f] + incidence * kNormalScale[f]), -1, 1);
      }
    }
    for (int f = 0; f < kPsdfFeatures; ++f) features[f] = sum[f];
    if (z == 0) return;
    features[kHeight] = clamp(3 * (point_m.y() - floor_m) - 0.8f, -1, 0);
    features[kPixelSize] = clamp(0.3f + 50 * z / crop.viewpoint.lens.fx, 0, 1);
  }
};

/// Turns a DepthMap into PsdfPixels. It keeps its memory from frame to frame.
class PsdfEncoder {
 public:
  /// The result holds until the next call.
  PsdfView encode(const DepthMap& map);

 private:
  Planes guess_, fine_, middle_, coarse_;
  Image<float> nearest_m_, negated_farthest_m_, to_depth_, to_subject_, to_background_;
  Image<PsdfPixel> pixels_;
};

}  // namespace vrecon
