#include "train/depth_faults.hpp"

#include <vrecon/depth/depth_map.hpp>

namespace vrecon {
namespace {

/// Indexed by x and then y, which is how an Image lies in memory.
using Depths = Eigen::ArrayXXf;

/// Folds into each entry the others within `radius` along both axes. The entries at the border are repeated.
template <class Fold>
Depths fold_square(Depths values, int radius, const Fold& fold) {
  for (int axis = 0; axis < 2; ++axis) {
    const Depths before = values;
    for (Eigen::Index y = 0; y < values.cols(); ++y) {
      for (int offset = -radius; offset <= radius; ++offset) {
        if (offset != 0)
          values.col(y) = fold(values.col(y), before.col(std::clamp<Eigen::Index>(y + offset, 0, values.cols() - 1)));
      }
    }
    values.transposeInPlace();
  }
  return values;
}

/// Closes the depth morphologically, which puts the background in the place of thin things in front of it.
void lose_thin_parts(Depths& depth_m, const Depths& is_masked, int radius_px) {
  constexpr float kLeastStepM = 0.025f;  // Smaller changes would only be lost detail.
  const Depths with_background_m = (is_masked == 0 && depth_m == 0).select(kFar, depth_m);
  const Depths farthest_m = fold_square(with_background_m, radius_px, [](auto a, auto b) { return a.max(b).eval(); });
  const Depths closed_m = fold_square(farthest_m, radius_px, [](auto a, auto b) { return a.min(b).eval(); });
  depth_m = (depth_m > 0 && closed_m > depth_m + kLeastStepM).select((closed_m < kFar).select(closed_m, 0), depth_m);
}

void blur_measured(Depths& depth_m, int radius_px) {
  const auto add = [](auto a, auto b) { return (a + b).eval(); };
  const Depths counts = fold_square((depth_m > 0).cast<float>(), radius_px, add);
  depth_m = (depth_m > 0).select(fold_square(depth_m, radius_px, add) / counts, 0);
}

}  // namespace

DepthFaults DepthFaults::random(Random& random) {
  DepthFaults faults;
  faults.blur_m = random.uniform(0.003f, 0.013f);
  faults.thinnest_m = random.uniform(0.015f, 0.03f);
  faults.hair_noise_m = random.uniform(0, 0.008f);
  faults.hair_length_m = random.uniform(0.06f, 0.25f);
  return faults;
}

void DepthFaults::apply(View& view, const Camera& camera, Random& random) const {
  constexpr float kResolvesThinPartsShare = 0.5f, kLumpM = 0.018f;
  constexpr int kMarginPx = 8;
  Eigen::AlignedBox2i box;
  double depth_sum = 0, measured = 0;
  for (int y = 0; y < view.depth.height; ++y) {
    for (int x = 0; x < view.depth.width; ++x) {
      if (view.depth(x, y) == 0) continue;
      box.extend(Eigen::Vector2i(x, y));
      depth_sum += view.depth(x, y);
      ++measured;
    }
  }
  if (box.isEmpty()) return;
  const float px_per_m = camera.depth.fx / (camera.depth_unit_m * float(depth_sum / measured));
  const Eigen::Vector2i first = (box.min().array() - kMarginPx).max(0);
  const Eigen::Vector2i end = (box.max().array() + kMarginPx).min(Eigen::Array2i(view.depth.width, view.depth.height));
  const auto crop = [&]<class T>(Image<T>& image) {
    return Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic>::Map(image.pixels.data(), image.width, image.height)
        .block(first.x(), first.y(), end.x() - first.x(), end.y() - first.y());
  };
  Depths depth_m = camera.depth_unit_m * crop(view.depth).cast<float>();

  if (!random.chance(kResolvesThinPartsShare))
    lose_thin_parts(depth_m, crop(view.mask).cast<float>(), int(0.5f * thinnest_m * px_per_m));
  blur_measured(depth_m, round_int(blur_m * px_per_m));

  const int hair_rows = std::min(int(depth_m.cols()), kMarginPx + int(hair_length_m * px_per_m));
  const float lump_px = kLumpM * px_per_m;
  Image<float> lumps_m(2 + int(float(depth_m.rows()) / lump_px), 2 + int(float(hair_rows) / lump_px));
  for (float& lump_m : lumps_m.pixels) lump_m = hair_noise_m * (0.5f + random.normal());
  for (int y = 0; y < hair_rows; ++y) {
    for (int x = 0; x < depth_m.rows(); ++x) {
      if (depth_m(x, y) > 0) depth_m(x, y) += bilinear(lumps_m, float(x) / lump_px, float(y) / lump_px);
    }
  }
  crop(view.depth) = (depth_m / camera.depth_unit_m).round().cast<std::uint16_t>();
}

}  // namespace vrecon
