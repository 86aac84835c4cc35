#include "segmentation/level_view.hpp"

#include <algorithm>

namespace vrecon {
namespace {

/// A level view reaches this far from its axis, on the plane z = 1: 52 degrees. A pinhole image of a fisheye's whole
/// field would be huge.
constexpr float kWidestTangent = 1.3f;

enum Feature : std::uint8_t {
  kConstant,  ///< Lets a convolution tell the image's border from a hole.
  kMeasured,
  kLogDepth,
  kRayRise,
  kHeight,
  kNormalRise,
  kFineSteps,  ///< Four: to the left, the right, above and below.
  kCoarseSteps = kFineSteps + 4,
  kCurvatures = kCoarseSteps + 4,  ///< Two: across and down.
};
static_assert(kCurvatures + 2 == kPersonFeatures);

/// Squeezes any number into -1 to 1, and leaves small ones as they are.
float soft_sign(float x) { return x / (1 + std::abs(x)); }

/// Returns the box on the plane z = 1, turned by `level_from_camera`, that holds the lens's image.
Eigen::AlignedBox2f field_of(const Lens& lens, const Eigen::Matrix2f& level_from_camera) {
  Eigen::AlignedBox2f field;
  for (const float across : {0.0f, 0.5f, 1.0f}) {
    for (const float down : {0.0f, 0.5f, 1.0f}) {
      const Vec2 ray = lens.ray(across * float(lens.width - 1), down * float(lens.height - 1)).head<2>();
      if (ray.allFinite()) field.extend((level_from_camera * ray).cwiseMax(-kWidestTangent).cwiseMin(kWidestTangent));
    }
  }
  return field.isEmpty() ? Eigen::AlignedBox2f(Vec2::Zero()) : field;
}

}  // namespace

Leveller::Leveller(const Lens& lens, const Vec3& up) {
  constexpr float kLeastTilt = 0.1f;  // A camera that looks straight down has no roll to take out.
  const Vec2 down = up.head<2>().norm() > kLeastTilt ? Vec2(-up.head<2>().normalized()) : Vec2::UnitY();
  Eigen::Matrix2f level_from_camera;
  level_from_camera << down.y(), -down.x(), down.x(), down.y();
  level_px_from_ray_ = kLevelFocalPx * level_from_camera;
  up_ << level_from_camera * up.head<2>(), up.z();

  const Eigen::AlignedBox2f field = field_of(lens, level_from_camera);
  const auto side_px = [](float extent) {
    return kLevelSideStepPx * (1 + int(kLevelFocalPx * extent) / kLevelSideStepPx);
  };
  sources_ = {side_px(field.sizes().x()), side_px(field.sizes().y())};
  center_px_ = Vec2(float(sources_.width - 1), float(sources_.height - 1)) / 2 - kLevelFocalPx * field.center();

  const Viewpoint viewpoint(lens, Pose::Identity());
  for (int y = 0; y < sources_.height; ++y) {
    for (int x = 0; x < sources_.width; ++x) {
      const Vec2 ray = level_from_camera.transpose() * (Vec2(float(x), float(y)) - center_px_) / kLevelFocalPx;
      const Vec3 seen = viewpoint.project(ray.homogeneous());
      sources_(x, y) = seen.z() > 0 ? round_int(seen.y()) * lens.width + round_int(seen.x()) : -1;
    }
  }
}

LevelView Leveller::level(const Image<std::uint16_t>& depth, float depth_unit_m) const {
  LevelView view{{sources_.width, sources_.height}, center_px_, up_};
  std::ranges::transform(sources_.pixels, view.depth_m.pixels.begin(),
                         [&](int source) { return source < 0 ? 0 : depth_unit_m * float(depth.pixels[source]); });
  return view;
}

void encode_person_features(const LevelView& view, std::span<float> features) {
  constexpr float kUsualDepthM = 2.5f, kHeightUnitM = 1.5f, kCoarseStepM = 0.3f;
  constexpr float kFineStepShare = 0.02f, kCurvatureShare = 0.01f;  // Shares of the depth.
  constexpr std::array<std::array<int, 2>, 4> kOffsets = {{{-1, 0}, {1, 0}, {0, -1}, {0, 1}}};
  const Image<float>& depth_m = view.depth_m;
  std::ranges::fill(features, 0.0f);
  for (int y = 0; y < depth_m.height; ++y) {
    for (int x = 0; x < depth_m.width; ++x) {
      float* row = &features[(std::size_t(y) * depth_m.width + x) * kPersonFeatures];
      const float z = depth_m(x, y);
      const Vec3 ray = view.ray(x, y);
      row[kConstant] = 1;
      row[kRayRise] = ray.dot(view.up);
      if (z == 0) continue;
      row[kMeasured] = 1;
      row[kLogDepth] = std::log(z / kUsualDepthM);
      row[kHeight] = z * row[kRayRise] / kHeightUnitM;

      std::array<float, 4> steps_m{};
      for (int i = 0; i < 4; ++i) {
        const int u = x + kOffsets[i][0], v = y + kOffsets[i][1];
        if (depth_m.contains(u, v) && depth_m(u, v) > 0) steps_m[i] = depth_m(u, v) - z;
        row[kFineSteps + i] = 2 * soft_sign(steps_m[i] / (kFineStepShare * z));
        row[kCoarseSteps + i] = 2 * soft_sign(steps_m[i] / kCoarseStepM);
      }
      Vec2 gradient;  // Of the logarithm of depth, along the plane z = 1.
      for (int axis = 0; axis < 2; ++axis) {
        const float before_m = steps_m[2 * axis], after_m = steps_m[2 * axis + 1];
        row[kCurvatures + axis] = soft_sign((before_m + after_m) / (kCurvatureShare * z));
        gradient[axis] = kLevelFocalPx * (after_m - before_m) / (2 * z);
      }
      const Vec3 normal(gradient.x(), gradient.y(), -1 - gradient.dot(ray.head<2>()));
      row[kNormalRise] = normal.dot(view.up) / normal.norm();
    }
  }
}

}  // namespace vrecon
