#pragma once

#include <vrecon/implicit/psdf.hpp>

#include "depth/depth_filter.hpp"

namespace vrecon {

/// Starts the five images that are filtered for GatherPsdfPixel. The first two are eroded, which takes minima, so the
/// farthest depth is negated. The other three are 0 on the seeds of a distance transform.
struct MarkSeeds {
  const float* depth_m = nullptr;
  const std::uint8_t* mask = nullptr;
  float *nearest_m = nullptr, *negated_farthest_m = nullptr;
  float *to_depth = nullptr, *to_subject = nullptr, *to_background = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const float z = depth_m[i];
    const bool masked = mask[i] != 0;
    nearest_m[i] = z > 0 ? z : kFar;
    negated_farthest_m[i] = -z;
    to_depth[i] = z > 0 ? 0 : kFar;
    to_subject[i] = masked ? 0 : kFar;
    to_background[i] = masked ? kFar : 0;
  }
};

struct GatherPsdfPixel {
  PlaneImages<ImageView<const float>> fine, middle, coarse;
  ImageView<const float> nearest_m, negated_farthest_m;
  ImageView<const float> to_depth, to_subject, to_background;  ///< Packed SeedOffsets.
  Lens lens;
  float median_m = 0, pixel_m = 0;
  ImageView<PsdfPixel> output;

  VRECON_HOST_DEVICE void operator()(int column, int row) const {
    std::array<float, kPsdfFeatures>& values = output(column, row).values;
    const SeedOffset gap(to_depth(column, row));

    // The outline runs between pixels, half a pixel before the nearest on its other side.
    const float outside_px = SeedOffset(to_subject(column, row)).distance_px();
    const float outline_px =
        outside_px > 0 ? outside_px - 0.5f : 0.5f - SeedOffset(to_background(column, row)).distance_px();
    values = {};
    values[kOutline12mm] = values[kOutline60mm] = outline_px * pixel_m;
    values[kGap] = gap.distance_px() * pixel_m;

    // Far from any measurement, the subject's median depth stands in.
    values[kPsdf] = values[kPsdf35mm] = values[kPsdf100mm] = values[kPsdf350mm] = median_m;
    values[kPsdfNearest] = values[kPsdfFarthest] = median_m;
    if (!gap.found) return;

    // All else comes from the nearest pixel that has depth, but for the support, which shows that it is borrowed.
    const int x = column + gap.dx, y = row + gap.dy;
    const float z = middle.depth_m(x, y), inverse_z = 1 / z;
    const float slope_x = middle.slope_x_m(x, y) * inverse_z, slope_y = middle.slope_y_m(x, y) * inverse_z;
    values[kPsdf] = values[kPsdf35mm] = values[kPsdf100mm] = values[kPsdf350mm] = z;
    values[kFineDetail] = fine.depth_m(x, y) - z;
    values[kCoarseDetail] = coarse.depth_m(x, y) - z;
    values[kPsdfNearest] = nearest_m(x, y);
    values[kPsdfFarthest] = -negated_farthest_m(x, y);
    values[kIncidence] = 1 / sqrtf(square(slope_x * lens.fx) + square(slope_y * lens.fy) +
                                   square(1 + slope_x * (float(x) - lens.cx) + slope_y * (float(y) - lens.cy)));
    values[kSupport] = middle.support(column, row);
    values[kRoughness] = middle.roughness_m(x, y);
  }
};

}  // namespace vrecon
