#include "synth/mirror_shapes.hpp"

#include <vrecon/core/light.hpp>
#include <vrecon/core/parallel.hpp>

#include "geometry/solid.hpp"
#include "synth/noise_field.hpp"

namespace vrecon {
namespace {

/// The larger of two distances, with the corner between them rounded over about `width`.
float soft_max(float a, float b, float width) {
  return std::max(a, b) + square(std::max(width - std::abs(a - b), 0.0f)) / (4 * width);
}
float soft_min(float a, float b, float width) { return -soft_max(-a, -b, width); }

float ball(const Vec3& p, const Vec3& middle, float radius) { return (p - middle).norm() - radius; }
float block(const Vec3& p, const Vec3& middle, const Vec3& half) { return ((p - middle).cwiseAbs() - half).maxCoeff(); }
float limb(const Vec3& p, const Vec3& from, const Vec3& to, float radius) {
  return ball(p, from + (to - from) * clamp((p - from).dot(to - from) / (to - from).squaredNorm(), 0, 1), radius);
}

float dented(const Vec3& p) {
  float distance = ball(p, Vec3::Zero(), 0.1f);
  for (const Vec3& middle : {Vec3(0.185f, 0, 0), Vec3(-0.1f, 0.12f, 0.11f), Vec3(-0.05f, -0.16f, -0.09f)}) {
    distance = soft_max(distance, -ball(p, middle, 0.11f), 0.015f);
  }
  return distance;
}

float part(const Vec3& p) {
  const float body = block(p, Vec3::Zero(), {0.1f, 0.065f, 0.04f});
  const float pocket = block(p, {-0.035f, 0, 0.04f}, {0.05f, 0.05f, 0.014f});
  const float step = block(p, {0.1f, 0, 0.04f}, {0.065f, 0.1f, 0.03f});
  const float bore = std::hypot(p.x() - 0.067f, p.y()) - 0.016f;
  const float countersink =
      std::max(0.45f * (std::abs(p.x() + 0.025f) - 0.06f), 0.45f * (std::abs(p.y()) - 0.05f)) + 0.89f * (p.z() + 0.04f);
  return std::max({body, -pocket, -step, -bore, -countersink});
}

float relief(const Vec3& p, const NoiseField& noise) {
  const Vec3 q(p.x(), std::abs(p.y()), p.z());
  float distance = soft_min(limb(p, {0, 0, -0.02f}, {0, 0, 0.02f}, 0.04f), ball(p, {0.01f, 0, 0.075f}, 0.026f), 0.01f);
  distance = soft_min(distance, limb(q, {0, 0.03f, 0.03f}, {0.035f, 0.08f, 0.05f}, 0.009f), 0.01f);
  distance = soft_min(distance, limb(q, {0, 0.02f, -0.04f}, {0.01f, 0.035f, -0.088f}, 0.013f), 0.01f);
  return distance + 0.0015f * noise(p / 0.02f) + 0.0003f * noise(p / 0.005f);
}

float pebble(const Vec3& p, const NoiseField& noise) {
  return 0.06f * (p.cwiseQuotient(Vec3(0.1f, 0.075f, 0.06f)).norm() - 1) +
         0.004f * noise(p / 0.045f + Vec3::Constant(0.3f));
}

}  // namespace

const std::map<std::string, MirrorShape>& mirror_shape_names() {
  static const std::map<std::string, MirrorShape> names = {{"dented", MirrorShape::kDented},
                                                           {"part", MirrorShape::kPart},
                                                           {"relief", MirrorShape::kRelief},
                                                           {"pebble", MirrorShape::kPebble}};
  return names;
}

Mesh make_mirror_shape(MirrorShape shape, float voxel_m) {
  Random random(1);
  const NoiseField noise(random);
  const auto distance = [&](const Vec3& p) {
    if (shape == MirrorShape::kDented) return dented(p);
    if (shape == MirrorShape::kPart) return part(p + Vec3::Constant(0.37f * voxel_m));  // No face lies on the grid.
    return shape == MirrorShape::kRelief ? relief(p, noise) : pebble(p, noise);
  };
  const auto distances = [&](std::span<const Vec3> points, float /*reach*/, std::span<float> values) {
    // Relief makes the distance change faster than a true one, which the factor makes up for.
    for (std::size_t i = 0; i < points.size(); ++i) values[i] = 0.6f * distance(points[i]);
  };
  return large_parts(mesh_solid({Vec3::Constant(-0.13f), Vec3::Constant(0.13f)}, voxel_m, distances), 0.01f);
}

Image<Vec3> make_panorama(std::uint32_t seed, int width) {
  Random random(seed, 1);
  const std::array<NoiseField, 4> noise = {NoiseField(random), NoiseField(random), NoiseField(random),
                                           NoiseField(random)};
  std::array<Vec3, 5> lamps;
  for (Vec3& lamp : lamps) lamp = (random.direction() + Vec3::UnitZ()).normalized();
  const auto color_of = [&](const Vec3& d) -> Vec3 {
    for (const Vec3& lamp : lamps) {
      if (d.dot(lamp) > 0.999f) return {12, 11, 9};
    }
    const Vec3 hue = (0.4f * Vec3(noise[0](3 * d), noise[1](3 * d), noise[2](3 * d))).array().exp();
    const float texture = std::exp(0.3f * noise[3](6 * d) + 0.15f * noise[3](20 * d));
    const float skyline = 0.2f + 0.12f * std::round(noise[0](5 * Vec3(d.x(), d.y(), 0).normalized()));
    if (d.z() > skyline) return texture * hue.cwiseSqrt().cwiseProduct(Vec3(0.35f, 0.45f, 0.65f));
    return texture * hue.cwiseProduct(d.z() > -0.15f ? Vec3(0.25f, 0.15f, 0.1f) : Vec3(0.08f, 0.12f, 0.06f));
  };
  Image<Vec3> panorama(width, width / 2, Vec3::Zero());
  parallel_for(panorama.height, [&](std::int64_t y) {
    for (int x = 0; x < width; ++x) {
      panorama(x, int(y)) =
          color_of(panorama_direction((float(x) + 0.5f) / float(width), (float(y) + 0.5f) / float(panorama.height)));
    }
  });
  return panorama;
}

}  // namespace vrecon
