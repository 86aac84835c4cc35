#pragma once

#include <vrecon/implicit/psdf.hpp>

#include "depth/depth_filter.hpp"

namespace vrecon {

/// Starts the images that are eroded for GatherPsdfPixel.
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

/// Makes one PsdfPixel from the filtered images of a DepthMap.
struct GatherPsdfPixel {
  PlanesOf<ImageView<const float>> fine, middle, coarse;
  ImageView<const float> nearest_m, negated_farthest_m;
  ImageView<const float> to_depth, to_subject, to_background;  ///< Packed SeedOffsets.
  Lens lens;
  float median_m = 0, pixel_m = 0;
  ImageView<PsdfPixel> output;

  VRECON_HOST_DEVICE void operator()(int column, int row) const {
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

}  // namespace vrecon
