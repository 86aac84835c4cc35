#pragma once

#include <cmath>
#include <vrecon/depth/depth_map.hpp>

/// Filters on depth images. Each is a functor for one pixel, and an `apply` that gives the same for a whole image with
/// the processor's widest vectors.
namespace vrecon {

inline constexpr int kFilterMargin = 16;  ///< `apply` needs a width that is a multiple of this.

/// The least of input + cost over the pixels within `radius` along one axis.
struct Erode {
  ImageView<const float> input;
  ImageView<float> output;
  int radius = 0;  ///< At most kFilterMargin.
  bool vertical = false;
  float square_cost = 0, linear_cost = 0;

  VRECON_HOST_DEVICE float cost(int offset) const {
    return (square_cost * float(offset) + linear_cost) * float(offset);
  }

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    float least = kFar;
    for (int k = -radius; k <= radius; ++k) {
      const int x = int(i % input.width) + (vertical ? 0 : k), y = int(i / input.width) + (vertical ? k : 0);
      if (input.contains(x, y)) least = fminf(least, input(x, y) + cost(k));
    }
    output.data[i] = least;
  }
};
void apply(const Erode& kernel);

/// Replaces each pixel by the least within a square.
void erode(DeviceImage<float>& image, int radius);

/// Where the nearest seed is from a pixel, packed so that the nearer of two is the smaller number.
struct SeedOffset {
  int dx = 0, dy = 0;
  bool found = false;

  VRECON_HOST_DEVICE explicit SeedOffset(float packed) : found(packed < kFar / 2) {
    const int bits = found ? int(packed) + 32 * 65 : 32 * 65;
    dx = ((bits >> 6) & 63) - 32;
    dy = (bits & 63) - 32;
  }
  VRECON_HOST_DEVICE float distance_px() const {
    return found ? clamp(sqrtf(float(dx * dx + dy * dy)), 0, kFilterMargin) : kFilterMargin;
  }
};

/// Turns an image that is 0 on seeds and kFar elsewhere into packed SeedOffsets. It looks kFilterMargin pixels far.
void find_nearest_seeds(DeviceImage<float>& image);

/// A small plane for each pixel. All values are 0 where there is no depth.
template <class Pixels>
struct PlanesOf {
  Pixels depth_m, slope_x_m, slope_y_m;  ///< Slopes are per pixel.
  Pixels support;                        ///< The share of the neighbourhood that lies on the plane.
  Pixels roughness_m;                    ///< The root mean square of the depths about it.
};

/// Fits a plane to the depths around a pixel that lie near a first guess, so that no depth is blended across an edge
/// or a hole, and slanted surfaces stay where they are. `depth_m` must be 0 within kFilterMargin of its border.
struct FitPlanes {
  static constexpr float kRidge = 0.05f;      ///< Keeps the guess's slope where the neighbours lie on a line.
  static constexpr float kDenseRadiusPx = 5;  ///< A wider fit reads every other pixel, as on a chessboard.

  ImageView<const float> depth_m;
  PlanesOf<ImageView<const float>> guess;
  PlanesOf<ImageView<float>> output;
  float radius_px = 0;  ///< Weights fall to 0 here; they are like a Gaussian's of 0.35 times this.
  float range_m = 0;    ///< The same, for the distance from the guessed plane.
  float pixel_m = 0;

  VRECON_HOST_DEVICE float tap_weight(int dx, int dy) const {
    if (radius_px > kDenseRadiusPx && (dx + dy) % 2 != 0) return 0;
    const float closeness = 1 - float(dx * dx + dy * dy) / square(radius_px);
    return closeness > 0 ? closeness * square(closeness) : 0;
  }

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    output.depth_m.data[i] = output.slope_x_m.data[i] = output.slope_y_m.data[i] = 0;
    output.support.data[i] = output.roughness_m.data[i] = 0;
    if (depth_m.data[i] == 0) return;
    const float z = guess.depth_m.data[i];
    const Vec2 slope(guess.slope_x_m.data[i], guess.slope_y_m.data[i]);
    const float range2 = square(range_m) * clamp(1 + slope.squaredNorm() / square(pixel_m), 1, 9);

    float possible = 0, total = 1e-6f;
    Vec3 mean = Vec3::Zero();
    Eigen::Matrix3f moments = Eigen::Matrix3f::Zero();
    for (int reach = int(radius_px), dy = -reach; dy <= reach; ++dy) {
      for (int dx = -reach; dx <= reach; ++dx) {
        const Vec2 offset{float(dx), float(dy)};
        const Vec3 tap(offset.x(), offset.y(),
                       depth_m.data[i + std::int64_t{dy} * depth_m.width + dx] - z - slope.dot(offset));
        const float weight = tap_weight(dx, dy) * square(clamp(1 - square(tap.z()) / range2, 0, 1));
        possible += tap_weight(dx, dy);
        total += weight;
        mean += weight * tap;
        moments += weight * tap * tap.transpose();
      }
    }
    mean /= total;
    const Eigen::Matrix3f spread = moments / total - mean * mean.transpose();
    const float xx = spread(0, 0) + kRidge, xy = spread(0, 1), yy = spread(1, 1) + kRidge;
    const Vec2 trend(spread(0, 2), spread(1, 2));
    const Vec2 tilt = Vec2(yy * trend.x() - xy * trend.y(), xx * trend.y() - xy * trend.x()) / (xx * yy - xy * xy);
    output.depth_m.data[i] = z + mean.z() - tilt.dot(mean.head<2>());
    output.slope_x_m.data[i] = slope.x() + tilt.x();
    output.slope_y_m.data[i] = slope.y() + tilt.y();
    output.support.data[i] = total / possible;
    output.roughness_m.data[i] = sqrtf(fmaxf(spread(2, 2) - tilt.dot(trend), 0));
  }
};
void apply(const FitPlanes& kernel);

struct Planes : PlanesOf<DeviceImage<float>> {
  Planes() = default;

  /// As large as `like`, and on its device.
  explicit Planes(const DeviceImage<float>& like) {
    for (DeviceImage<float>* image : {&depth_m, &slope_x_m, &slope_y_m, &support, &roughness_m})
      *image = {like.device(), like.width, like.height};
  }

  PlanesOf<ImageView<const float>> view() const {
    return {depth_m.view(), slope_x_m.view(), slope_y_m.view(), support.view(), roughness_m.view()};
  }
  PlanesOf<ImageView<float>> span() {
    return {depth_m.span(), slope_x_m.span(), slope_y_m.span(), support.span(), roughness_m.span()};
  }
};

/// A first fit, from no guess, that later fits can start from.
Planes guess_planes(const DeviceImage<float>& depth_m, float pixel_m);

/// FitPlanes on a whole image.
Planes fit_planes(const DeviceImage<float>& depth_m, float pixel_m, const Planes& guess, float radius_px);

}  // namespace vrecon
