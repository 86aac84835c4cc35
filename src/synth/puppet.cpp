#include "synth/puppet.hpp"

#include <algorithm>
#include <vrecon/core/parallel.hpp>
#include <vrecon/geometry/field_sampling.hpp>
#include <vrecon/geometry/marching_cubes.hpp>

namespace vrecon {
namespace {

constexpr float kBlendM = 0.025f;

enum Material : std::uint8_t { kSkin, kHair, kShirt, kTrousers, kShoe, kBall };

/// A cone with round ends.
struct Part {
  Vec3 from_m, to_m;
  float from_radius_m, to_radius_m;
  Material material;

  float along(const Vec3& p) const {
    return clamp((p - from_m).dot(to_m - from_m) / ((to_m - from_m).squaredNorm() + 1e-9f), 0, 1);
  }

  float distance_m(const Vec3& p) const {
    const float t = along(p);
    const Vec3 outward = p - from_m - t * (to_m - from_m);
    const float distance = outward.norm() - from_radius_m - t * (to_radius_m - from_radius_m);
    if (distance > 2 * kBlendM || (material != kShirt && material != kTrousers)) return distance;
    return distance + 0.012f * t * (1 - t) * std::sin(110 * t * (to_m - from_m).norm() + 45 * outward.x());  // Folds.
  }

  Rgb color(const Vec3& p) const {
    constexpr std::array<Rgb, 6> kColors = {
        {{222, 170, 135}, {72, 48, 32}, {200, 60, 50}, {50, 72, 120}, {235, 235, 228}, {240, 165, 30}}};
    const bool stripe = material == kShirt && std::sin(75 * along(p) * (to_m - from_m).norm()) > 0.4f;
    return stripe ? Rgb{240, 228, 205} : kColors[material];
  }
};

/// A unit vector that hangs down, swung forward and then sideways.
Vec3 swung(float forward_rad, float sideways_rad) {
  return Eigen::AngleAxisf(sideways_rad, Vec3::UnitZ()) * Vec3(0, -std::cos(forward_rad), std::sin(forward_rad));
}

std::vector<Part> pose_parts(float time_s) {
  const float beat = 5 * time_s + 0.9f;
  const Vec3 head(0, 1.645f, 0.01f), ball(-0.4f, 0.12f + 0.62f * std::abs(std::sin(beat)), 0.4f);
  std::vector<Part> parts = {{{0, 1.44f, -0.015f}, head, 0.052f, 0.045f, kSkin},
                             {head, head + Vec3(0, -0.065f, 0.025f), 0.082f, 0.06f, kSkin},
                             {head + Vec3(0, -0.005f, 0.075f), head + Vec3(0, -0.035f, 0.092f), 0.004f, 0.011f, kSkin},
                             {head + Vec3(0, 0.018f, -0.012f), head + Vec3(0, -0.03f, -0.035f), 0.084f, 0.065f, kHair},
                             {ball, ball, 0.11f, 0.11f, kBall}};
  for (const float side : {-1.0f, 1.0f}) {
    const float lift = std::max(0.0f, side * std::sin(beat));
    const Vec3 hip(0.085f * side, 0.92f, 0), knee = hip + 0.43f * swung(0.9f * lift, 0.06f * side);
    const Vec3 ankle = knee + 0.42f * swung(-0.4f * lift, 0.04f * side), shoulder(0.18f * side, 1.41f, -0.01f);
    const Vec3 elbow = shoulder + 0.28f * (side > 0 ? swung(0.3f, 1.4f) : swung(0.3f, -0.45f));
    const Vec3 forearm =
        side > 0 ? swung(0.2f, 2.7f + 0.4f * std::sin(beat)) : swung(0.9f + 0.4f * std::sin(beat), -0.4f);
    const Vec3 wrist = elbow + 0.25f * forearm;
    parts.insert(parts.end(),
                 {{{0.05f * side, 1.02f, 0}, {0.06f * side, 1.35f, 0}, 0.092f, 0.1f, kShirt},
                  {{0, 1.44f, -0.01f}, shoulder, 0.05f, 0.048f, kShirt},
                  {shoulder, elbow, 0.05f, 0.042f, kShirt},
                  {elbow, wrist, 0.037f, 0.025f, kSkin},
                  {wrist + 0.04f * forearm, wrist + 0.13f * forearm, 0.031f, 0.02f, kSkin},
                  {hip, knee, 0.092f, 0.06f, kTrousers},
                  {knee, ankle + Vec3(0, 0.05f, 0), 0.057f, 0.042f, kTrousers},
                  {ankle - Vec3(0, 0.03f, 0.02f), ankle + Vec3(0.02f * side, -0.04f, 0.15f), 0.043f, 0.033f, kShoe}});
  }
  return parts;
}

}  // namespace

Mesh make_puppet(float time_s) {
  const std::vector<Part> parts = pose_parts(time_s);
  Field field;
  for (const Part& part : parts) {
    const float reach_m = std::max(part.from_radius_m, part.to_radius_m) + kBlendM;
    field.region_m.emplace_back(part.from_m.cwiseMin(part.to_m).array() - reach_m,
                                part.from_m.cwiseMax(part.to_m).array() + reach_m);
  }
  field.evaluate = [&](std::span<const Vec3> points_m, std::span<float> distances_m) {
    std::ranges::transform(points_m, distances_m.begin(), [&](const Vec3& p) {
      float blended = 1;
      for (const Part& part : parts) {
        const float own = part.distance_m(p);
        blended = std::min(blended, own) - square(std::max(kBlendM - std::abs(blended - own), 0.0f)) / (4 * kBlendM);
      }
      return blended;
    });
  };
  VoxelGrid grid;
  sample_field(field, 0.006f, grid);
  Mesh mesh = marching_cubes(grid);
  mesh.colors.resize(mesh.vertices.size());
  parallel_for(std::ssize(mesh.vertices), [&](std::int64_t v) {
    const Vec3& p = mesh.vertices[v];
    mesh.colors[v] =
        std::ranges::min_element(parts, {}, [&](const Part& part) { return part.distance_m(p); })->color(p);
  });
  return mesh;
}

}  // namespace vrecon
