#pragma once

#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/fusion/tsdf.hpp>

#include "fusion/tracking.hpp"

namespace vrecon {

/// Re-renders one pixel from the TSDF that fuses a view with the same camera's neighbouring frames.
///
/// That TSDF at a point is the weighted mean of its distance to the view's own depth and, for each neighbour that
/// tracking held in, the warped point's distance to that frame's depth. It is evaluated on the pixel's ray instead of
/// being stored in voxels, which would blur it. Where no neighbour has a say, the measured depth stays as it is.
struct RenderFusedDepth {
  struct Neighbour {
    DepthView measured;
    ImageView<const TrackedSurfel> tracked;
  };
  SurfaceView own;
  std::array<Neighbour, kMaxWindow - 1> neighbours{};
  int count = 0;
  ImageView<float> depth_m;

  VRECON_HOST_DEVICE void operator()(int x, int y) const {
    const float measured_m = depth_m(x, y) = own.measured.depth_m(x, y);
    if (measured_m == 0) return;
    const Vec3 ray = own.measured.crop.viewpoint.lens.ray(float(x), float(y));
    const Surfel start = own.on_ray(ray, {float(x), float(y), 1});
    const int carrier = nearest_surfel(x, y, start.point_m);
    if (carrier < 0) return;

    const float facing = -start.normal.dot(ray), truncation_m = 0.005f + 3 * start.noise_m;
    float sum_m = (measured_m - start.point_m.z()) * facing, total = 1;
    for (int n = 0; n < count; ++n) {
      const TrackedSurfel& tracked = neighbours[n].tracked.data[carrier];
      if (tracked.trust == 0) continue;
      const Vec3 warped_m = tracked.warp.leftCols<3>() * start.point_m + tracked.warp.col(3);
      const Vec3 seen = neighbours[n].measured.crop.locate(warped_m);
      const DepthReading reading(neighbours[n].measured, seen);
      if (!reading.blended) continue;
      const float facing_there = -(tracked.warp.leftCols<3>() * start.normal).dot(warped_m) / seen.z();
      const float ahead_m = (reading.depth_m - seen.z()) * facing_there;
      const float weight = tracked.trust * clamp(2 - 2 * fabsf(ahead_m) / truncation_m, 0, 1) *
                           square(clamp(facing_there / facing, 0, 1));
      sum_m += weight * ahead_m;
      total += weight;
    }
    if (total > 1) depth_m(x, y) = start.point_m.z() + sum_m / (total * facing);
  }

 private:
  /// Of the four surfels around a pixel, the one whose motion it shares; -1 if none is on its surface.
  VRECON_HOST_DEVICE int nearest_surfel(int x, int y, const Vec3& point_m) const {
    int nearest = -1;
    float least = square(0.01f + 2 * kSurfelPx * point_m.z() / own.measured.crop.viewpoint.lens.fx);
    for (int corner = 0; corner < 4; ++corner) {
      const int index = ((y - 1) / kSurfelPx + corner / 2) * own.surfels.width + (x - 1) / kSurfelPx + corner % 2;
      const Surfel& surfel = own.surfels.data[index];
      const float distance2 = surfel.valid() ? (surfel.point_m - point_m).squaredNorm() : kFar;
      nearest = distance2 < least ? index : nearest;
      least = distance2 < least ? distance2 : least;
    }
    return nearest;
  }
};

}  // namespace vrecon
