#pragma once

#include <cmath>
#include <vrecon/depth/depth_map.hpp>

/// Filters on depth images. Each is written twice: as a kernel for one pixel, which a GPU runs and which is the one to
/// read first, and as an `apply` that filters a whole image with the CPU's widest vectors. Tests hold the two equal.
namespace vrecon {

/// The filters reach at most this many pixels, and `apply` needs an image whose width is a multiple of it.
inline constexpr int kFilterMargin = 16;

/// A greyscale erosion along one axis. A pixel becomes the minimum, over the offsets k within `radius`, of
///
///     input(pixel + k) + square_cost * k^2 + linear_cost * k
///
/// Without costs this is a minimum filter. With a square cost it is one pass of a distance transform.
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

/// Replaces each pixel by the minimum over the square that reaches `radius` pixels to each side of it.
void erode(DeviceImage<float>& image, int radius);

/// The offset from a pixel to its nearest seed, decoded from the result of find_nearest_seeds(). That packs it as
///
///     kBase^2 * (dx^2 + dy^2) + kBase * dx + dy
///
/// so that the nearer of two seeds has the smaller number, and an erosion finds the distance and the offset at once.
struct SeedOffset {
  static constexpr int kDigitBits = 6;
  static constexpr int kBase = 1 << kDigitBits;

  int dx = 0, dy = 0;
  bool found = false;  ///< False if no seed is within reach.

  VRECON_HOST_DEVICE explicit SeedOffset(float packed) : found(packed < kFar / 2) {
    // Adding half the base to dx and to dy makes them positive, so that they can be read as the last two digits.
    constexpr int kBias = kBase / 2;
    const int digits = (found ? int(packed) : 0) + kBias * kBase + kBias;
    dx = ((digits >> kDigitBits) & (kBase - 1)) - kBias;
    dy = (digits & (kBase - 1)) - kBias;
  }

  /// Returns the distance to the seed, but at most kFilterMargin.
  VRECON_HOST_DEVICE float distance_px() const {
    return found ? clamp(sqrtf(float(dx * dx + dy * dy)), 0, kFilterMargin) : kFilterMargin;
  }
};

/// Turns an image that is 0 on seeds and kFar elsewhere into packed SeedOffsets. It looks kFilterMargin pixels far.
void find_nearest_seeds(DeviceImage<float>& image);

/// A small plane for each pixel, as five images or views of them. All values are 0 where there is no depth.
template <class Pixels>
struct PlaneImages {
  Pixels depth_m;               ///< The plane's depth at the pixel.
  Pixels slope_x_m, slope_y_m;  ///< How much its depth changes from one pixel to the next.
  Pixels support;               ///< The share of the neighbourhood that lies on the plane.
  Pixels roughness_m;           ///< The root mean square of the depths' residuals from the plane.
};

/// Smooths depth by fitting a plane around each pixel, as one step of iteratively reweighted least squares. Let r_k be
/// the residual of the neighbour at offset d_k from a guessed plane. The corrections c to the depth and t to the slope
/// minimise
///
///     sum_k w_k (r_k - c - t . d_k)^2 / sum_k w_k  +  kRidge * |t|^2
///
/// where w_k is tap_weight(d_k) times Tukey's biweight, max(0, 1 - (r_k / range)^2)^2. Neighbours across an edge or in
/// a hole get no weight, as in a bilateral filter, but slanted surfaces stay where they are.
///
/// `depth_m` must be 0 within kFilterMargin of its border, since the neighbours are read without a bounds check.
struct FitPlanes {
  static constexpr float kRidge = 0.05f;       ///< Keeps the guess's slope where the neighbours lie on a line.
  static constexpr float kDenseRadiusPx = 5;   ///< A wider fit reads every other pixel, as on a chessboard.
  static constexpr float kMaxSlant2 = 9;       ///< On a slanted plane the range grows with 1 / cosine, up to 3 times.
  static constexpr float kTinyWeight = 1e-6f;  ///< The sum of weights starts here, so that it can be divided by.

  ImageView<const float> depth_m;
  PlaneImages<ImageView<const float>> guess;  ///< Only its depth and slopes are read.
  PlaneImages<ImageView<float>> output;
  float radius_px = 0;  ///< Weights fall to 0 at this offset, much like a Gaussian whose sigma is 0.35 times this.
  float range_m = 0;    ///< Weights fall to 0 at this distance from the guessed plane.
  float pixel_m = 0;    ///< A pixel's width on the subject.

  /// Returns the spatial weight of the neighbour at an offset.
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
    const float range2 = square(range_m) * clamp(1 + slope.squaredNorm() / square(pixel_m), 1, kMaxSlant2);

    // Each neighbour is a sample (dx, dy, residual), whose weighted mean and second moments are summed.
    float full_weight = 0, total_weight = kTinyWeight;
    Vec3 mean = Vec3::Zero();
    Eigen::Matrix3f moments = Eigen::Matrix3f::Zero();
    const int reach = int(radius_px);
    for (int dy = -reach; dy <= reach; ++dy) {
      for (int dx = -reach; dx <= reach; ++dx) {
        const Vec2 offset{float(dx), float(dy)};
        const Vec3 sample(offset.x(), offset.y(),
                          depth_m.data[i + std::int64_t{dy} * depth_m.width + dx] - z - slope.dot(offset));
        const float weight = tap_weight(dx, dy) * square(clamp(1 - square(sample.z()) / range2, 0, 1));
        full_weight += tap_weight(dx, dy);
        total_weight += weight;
        mean += weight * sample;
        moments += weight * sample * sample.transpose();
      }
    }

    // About the mean, the normal equations for the slope's correction are 2 x 2, and Cramer's rule solves them.
    mean /= total_weight;
    const Eigen::Matrix3f covariance = moments / total_weight - mean * mean.transpose();
    const float xx = covariance(0, 0) + kRidge, xy = covariance(0, 1), yy = covariance(1, 1) + kRidge;
    const Vec2 right_side(covariance(0, 2), covariance(1, 2));
    const Vec2 slope_step = Vec2(yy * right_side.x() - xy * right_side.y(), xx * right_side.y() - xy * right_side.x()) /
                            (xx * yy - xy * xy);
    output.depth_m.data[i] = z + mean.z() - slope_step.dot(mean.head<2>());
    output.slope_x_m.data[i] = slope.x() + slope_step.x();
    output.slope_y_m.data[i] = slope.y() + slope_step.y();
    output.support.data[i] = total_weight / full_weight;
    output.roughness_m.data[i] = sqrtf(fmaxf(covariance(2, 2) - slope_step.dot(right_side), 0));
  }
};
void apply(const FitPlanes& kernel);

/// The planes of a whole image, which own their memory.
struct Planes : PlaneImages<DeviceImage<float>> {
  Planes() = default;

  /// Makes images with the size and device of `like`, whose values are unspecified.
  explicit Planes(const DeviceImage<float>& like) {
    for (DeviceImage<float>* image : {&depth_m, &slope_x_m, &slope_y_m, &support, &roughness_m})
      *image = {like.device(), like.width, like.height};
  }

  PlaneImages<ImageView<const float>> view() const {
    return {depth_m.view(), slope_x_m.view(), slope_y_m.view(), support.view(), roughness_m.view()};
  }
  PlaneImages<ImageView<float>> span() {
    return {depth_m.span(), slope_x_m.span(), slope_y_m.span(), support.span(), roughness_m.span()};
  }
};

/// Makes a rough first fit, which starts from planes that face the camera, for fit_planes() to start from.
Planes guess_planes(const DeviceImage<float>& depth_m, float pixel_m);

/// Runs FitPlanes on a whole image. A larger radius removes more noise, and more detail.
Planes fit_planes(const DeviceImage<float>& depth_m, float pixel_m, const Planes& guess, float radius_px);

}  // namespace vrecon
