#pragma once

#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/fusion/tsdf.hpp>

#include "fusion/tracking.hpp"

namespace vrecon {

/// Re-renders one pixel from the TSDF that fuses a view with the same camera's neighbouring frames. It is the sliding
/// fusion of Function4D (Yu et al. 2021). The TSDF at a point p is
///
///     tsdf(p) = (d_0(p) + sum over neighbours n of w_n d_n(warp_n(p))) / (1 + sum of w_n)
///
/// where d_n is the signed distance to frame n's measured surface, along the normal. The kernel evaluates it once, on
/// the smoothed surface, and steps along the pixel's ray to where it is 0. Storing it in voxels would blur it. Where
/// every w_n is 0, the measured depth stays as it is.
struct RenderFusedDepth {
  /// Another frame's depth, and where the current view's surfels went in it.
  struct Neighbour {
    DepthView measured;
    ImageView<const TrackedSurfel> tracked;
  };

  SurfaceView current;
  std::array<Neighbour, kMaxWindow - 1> neighbours{};
  int neighbour_count = 0;
  ImageView<float> depth_m;  ///< Receives the fused depth.

  VRECON_HOST_DEVICE void operator()(int x, int y) const {
    constexpr float kBaseTruncationM = 0.005f, kTruncationSigmas = 3;

    const float measured_m = current.measured.depth_m(x, y);
    depth_m(x, y) = measured_m;
    if (measured_m == 0) return;
    const Vec3 ray = current.ray(x, y);
    const Surfel start = current.on_ray(ray, {float(x), float(y), 1});
    const int surfel = nearest_surfel(x, y, start.point_m);
    if (surfel < 0) return;

    // A difference in depth times `facing` is the distance along the normal.
    const float facing = -start.normal.dot(ray);
    const float truncation_m = kBaseTruncationM + kTruncationSigmas * start.noise_m;
    float sum_m = (measured_m - start.point_m.z()) * facing, total_weight = 1;
    for (int n = 0; n < neighbour_count; ++n) {
      const TrackedSurfel& tracked = neighbours[n].tracked.data[surfel];
      if (tracked.trust == 0) continue;
      const Vec3 warped_m = warp_point(tracked.warp, start.point_m);
      const Vec3 projected = neighbours[n].measured.crop.locate(warped_m);
      const DepthReading reading(neighbours[n].measured, projected);
      if (!reading.blended) continue;
      const float facing_there = -(tracked.warp.leftCols<3>() * start.normal).dot(warped_m) / projected.z();
      const float distance_m = (reading.depth_m - projected.z()) * facing_there;

      // A neighbour fades out over the outer half of the truncation, and counts for less if it sees the surface at a
      // more grazing angle than the current view does.
      const float agreement = clamp(2 - 2 * fabsf(distance_m) / truncation_m, 0, 1);
      const float weight = tracked.trust * agreement * square(clamp(facing_there / facing, 0, 1));
      sum_m += weight * distance_m;
      total_weight += weight;
    }
    if (total_weight > 1) depth_m(x, y) = start.point_m.z() + sum_m / (total_weight * facing);
  }

 private:
  /// Returns the index of the nearest of the four surfels around a pixel, whose motion the pixel shares. Returns -1 if
  /// none is within two surfel spacings and a little slack, and so on the same surface.
  VRECON_HOST_DEVICE int nearest_surfel(int x, int y, const Vec3& point_m) const {
    constexpr float kSlackM = 0.01f;
    int nearest = -1;
    float least = square(kSlackM + 2 * kSurfelPx * point_m.z() / current.measured.crop.viewpoint.lens.fx);
    // The surfel whose square holds the pixel is nearly always the one.
    const int own = y / kSurfelPx * current.surfels.width + x / kSurfelPx;
    if ((current.surfels.data[own].point_m - point_m).squaredNorm() < least) return own;

    for (int corner = 0; corner < 4; ++corner) {
      const int column = (x - 1) / kSurfelPx + corner % 2, row = (y - 1) / kSurfelPx + corner / 2;
      const int index = row * current.surfels.width + column;
      const Surfel& surfel = current.surfels.data[index];
      const float distance2 = surfel.valid() ? (surfel.point_m - point_m).squaredNorm() : kFar;
      nearest = distance2 < least ? index : nearest;
      least = distance2 < least ? distance2 : least;
    }
    return nearest;
  }
};

}  // namespace vrecon
