#include "synth/puppet.hpp"

#include <algorithm>
#include <vrecon/core/parallel.hpp>
#include <vrecon/geometry/field_sampling.hpp>
#include <vrecon/geometry/marching_cubes.hpp>

#include "synth/distance_functions.hpp"

namespace vrecon {
namespace {

constexpr float kBlendM = 0.025f;  // Parts melt into each other over this distance.
constexpr float kVoxelM = 0.006f;

enum Material : std::uint8_t { kSkin, kHair, kShirt, kTrousers, kShoe, kBall };

constexpr std::array<Rgb, 6> kMaterialColors = {
    {{222, 170, 135}, {72, 48, 32}, {200, 60, 50}, {50, 72, 120}, {235, 235, 228}, {240, 165, 30}}};

struct End {
  Vec3 center_m;
  float radius_m;
};

/// A piece of the puppet: a cone with round ends.
struct Part {
  End from, to;
  Material material;

  Vec3 axis_m() const { return to.center_m - from.center_m; }

  /// Returns the place on the axis that is nearest to `p`, from 0 at one end to 1 at the other.
  float along(const Vec3& p) const {
    return clamp((p - from.center_m).dot(axis_m()) / (axis_m().squaredNorm() + 1e-9f), 0, 1);
  }

  float distance_m(const Vec3& p) const {
    // Cloth has slanting folds, which fade toward both ends. Their phase changes by so many radians a metre.
    constexpr float kFoldHeightM = 0.012f, kFoldRateAlong = 110, kFoldRateAcross = 45;

    const float t = along(p);
    const Vec3 outward = p - from.center_m - t * axis_m();
    const float distance = outward.norm() - from.radius_m - t * (to.radius_m - from.radius_m);
    const bool is_cloth = material == kShirt || material == kTrousers;
    if (distance > 2 * kBlendM || !is_cloth) return distance;
    const float phase_rad = kFoldRateAlong * t * axis_m().norm() + kFoldRateAcross * outward.x();
    return distance + kFoldHeightM * t * (1 - t) * std::sin(phase_rad);
  }

  Rgb color(const Vec3& p) const {
    constexpr Rgb kStripeColor = {240, 228, 205};
    constexpr float kStripeRate = 75;  // The stripes' phase changes by so many radians a metre.
    const bool on_stripe = material == kShirt && std::sin(kStripeRate * along(p) * axis_m().norm()) > 0.4f;
    return on_stripe ? kStripeColor : kMaterialColors[material];
  }
};

/// Returns a unit vector that hangs down, swung forward and then sideways.
Vec3 swung(float forward_rad, float sideways_rad) {
  return Eigen::AngleAxisf(sideways_rad, Vec3::UnitZ()) * Vec3(0, -std::cos(forward_rad), std::sin(forward_rad));
}

// In the functions below, `beat` swings between -1 and 1 with the march, and `side` is 1 on the left and -1 on the
// right. The order of the parts matters a little, since blending them is not associative.

void add_head(std::vector<Part>& parts) {
  const Vec3 head(0, 1.645f, 0.01f);
  const Part neck{{{0, 1.44f, -0.015f}, 0.052f}, {head, 0.045f}, kSkin};
  const Part face{{head, 0.082f}, {head + Vec3(0, -0.065f, 0.025f), 0.06f}, kSkin};
  const Part nose{{head + Vec3(0, -0.005f, 0.075f), 0.004f}, {head + Vec3(0, -0.035f, 0.092f), 0.011f}, kSkin};
  const Part hair{{head + Vec3(0, 0.018f, -0.012f), 0.084f}, {head + Vec3(0, -0.03f, -0.035f), 0.065f}, kHair};
  parts.insert(parts.end(), {neck, face, nose, hair});
}

/// Adds half of the trunk and one arm. The left arm waves, and the right one bounces the ball.
void add_upper_body(std::vector<Part>& parts, float side, float beat) {
  const bool waves = side > 0;
  const Vec3 upper_arm_axis = waves ? swung(0.3f, 1.4f) : swung(0.3f, -0.45f);
  const Vec3 forearm_axis = waves ? swung(0.2f, 2.7f + 0.4f * beat) : swung(0.9f + 0.4f * beat, -0.4f);
  const Vec3 shoulder(0.18f * side, 1.41f, -0.01f);
  const Vec3 elbow = shoulder + 0.28f * upper_arm_axis;
  const Vec3 wrist = elbow + 0.25f * forearm_axis;

  const Part trunk{{{0.05f * side, 1.02f, 0}, 0.092f}, {{0.06f * side, 1.35f, 0}, 0.1f}, kShirt};
  const Part collar{{{0, 1.44f, -0.01f}, 0.05f}, {shoulder, 0.048f}, kShirt};
  const Part upper_arm{{shoulder, 0.05f}, {elbow, 0.042f}, kShirt};
  const Part forearm{{elbow, 0.037f}, {wrist, 0.025f}, kSkin};
  const Part hand{{wrist + 0.04f * forearm_axis, 0.031f}, {wrist + 0.13f * forearm_axis, 0.02f}, kSkin};
  parts.insert(parts.end(), {trunk, collar, upper_arm, forearm, hand});
}

void add_leg(std::vector<Part>& parts, float side, float beat) {
  const float lift = std::max(0.0f, side * beat);
  const Vec3 hip(0.085f * side, 0.92f, 0);
  const Vec3 knee = hip + 0.43f * swung(0.9f * lift, 0.06f * side);
  const Vec3 ankle = knee + 0.42f * swung(-0.4f * lift, 0.04f * side);
  const Vec3 heel = ankle - Vec3(0, 0.03f, 0.02f);
  const Vec3 toe = ankle + Vec3(0.02f * side, -0.04f, 0.15f);

  const Part thigh{{hip, 0.092f}, {knee, 0.06f}, kTrousers};
  const Part shin{{knee, 0.057f}, {ankle + Vec3(0, 0.05f, 0), 0.042f}, kTrousers};
  const Part shoe{{heel, 0.043f}, {toe, 0.033f}, kShoe};
  parts.insert(parts.end(), {thigh, shin, shoe});
}

std::vector<Part> pose_parts(float time_s) {
  constexpr float kRadPerSecond = 5, kStartRad = 0.9f;
  const float beat = std::sin(kRadPerSecond * time_s + kStartRad);
  std::vector<Part> parts;
  add_head(parts);
  const End ball{.center_m = {-0.4f, 0.12f + 0.62f * std::abs(beat), 0.4f}, .radius_m = 0.11f};
  parts.push_back({.from = ball, .to = ball, .material = kBall});
  for (const float side : {-1.0f, 1.0f}) {
    add_upper_body(parts, side, beat);
    add_leg(parts, side, beat);
  }
  return parts;
}

}  // namespace

Mesh make_puppet(float time_s) {
  const std::vector<Part> parts = pose_parts(time_s);
  Field field;
  for (const Part& part : parts) {
    const float reach_m = std::max(part.from.radius_m, part.to.radius_m) + kBlendM;
    field.region_m.emplace_back(part.from.center_m.cwiseMin(part.to.center_m).array() - reach_m,
                                part.from.center_m.cwiseMax(part.to.center_m).array() + reach_m);
  }
  field.evaluate = [&](std::span<const Vec3> points_m, std::span<float> distances_m) {
    std::ranges::transform(points_m, distances_m.begin(), [&](const Vec3& p) {
      float blended = 1;  // One metre is far enough to stand for no part at all.
      for (const Part& part : parts) blended = smooth_min(blended, part.distance_m(p), kBlendM);
      return blended;
    });
  };
  VoxelGrid grid;
  sample_field(field, kVoxelM, grid);
  Mesh mesh = marching_cubes(grid);
  mesh.colors.resize(mesh.vertices.size());
  parallel_for(std::ssize(mesh.vertices), [&](std::int64_t v) {
    const Vec3& p = mesh.vertices[v];
    const auto nearest = std::ranges::min_element(parts, {}, [&](const Part& part) { return part.distance_m(p); });
    mesh.colors[v] = nearest->color(p);
  });
  return mesh;
}

}  // namespace vrecon
