#include "synth/mirror_shapes.hpp"

#include <vrecon/core/light.hpp>
#include <vrecon/core/parallel.hpp>

#include "geometry/solid.hpp"
#include "synth/distance_functions.hpp"
#include "synth/noise_field.hpp"

namespace vrecon {
namespace {

// Each shape is an approximate signed distance function, in metres.

float dented_distance(const Vec3& p) {
  constexpr float kRadiusM = 0.1f, kDentRadiusM = 0.11f, kRimRoundingM = 0.015f;
  const std::array dent_centers_m = {Vec3(0.185f, 0, 0), Vec3(-0.1f, 0.12f, 0.11f), Vec3(-0.05f, -0.16f, -0.09f)};
  float distance = sphere_distance(p, Vec3::Zero(), kRadiusM);
  for (const Vec3& center_m : dent_centers_m) {
    distance = smooth_max(distance, -sphere_distance(p, center_m, kDentRadiusM), kRimRoundingM);
  }
  return distance;
}

/// The part is a block from which a pocket, a step, a bore and a pyramidal countersink are cut.
float part_distance(const Vec3& p) {
  const float body = box_distance(p, Vec3::Zero(), {0.1f, 0.065f, 0.04f});
  const float pocket = box_distance(p, {-0.035f, 0, 0.04f}, {0.05f, 0.05f, 0.014f});
  const float step = box_distance(p, {0.1f, 0, 0.04f}, {0.065f, 0.1f, 0.03f});
  const float bore = std::hypot(p.x() - 0.067f, p.y()) - 0.016f;

  // The components of the unit normal of the countersink's walls.
  constexpr float kSideways = 0.45f, kUpward = 0.89f;
  const float beyond_x = std::abs(p.x() + 0.025f) - 0.06f;
  const float beyond_y = std::abs(p.y()) - 0.05f;
  const float countersink = std::max(kSideways * beyond_x, kSideways * beyond_y) + kUpward * (p.z() + 0.04f);
  return std::max({body, -pocket, -step, -bore, -countersink});
}

float relief_distance(const Vec3& p, const NoiseField& noise) {
  constexpr float kJointRoundingM = 0.01f;
  const Vec3 mirrored(p.x(), std::abs(p.y()), p.z());  // Mirroring makes a pair of each limb.
  const float trunk = capsule_distance(p, {0, 0, -0.02f}, {0, 0, 0.02f}, 0.04f);
  const float head = sphere_distance(p, {0.01f, 0, 0.075f}, 0.026f);
  const float arms = capsule_distance(mirrored, {0, 0.03f, 0.03f}, {0.035f, 0.08f, 0.05f}, 0.009f);
  const float legs = capsule_distance(mirrored, {0, 0.02f, -0.04f}, {0.01f, 0.035f, -0.088f}, 0.013f);
  float distance = trunk;
  for (const float limb : {head, arms, legs}) distance = smooth_min(distance, limb, kJointRoundingM);

  const float bumps = 0.0015f * noise(p / 0.02f);
  const float grain = 0.0003f * noise(p / 0.005f);
  return distance + bumps + grain;
}

float pebble_distance(const Vec3& p, const NoiseField& noise) {
  const Vec3 radii_m(0.1f, 0.075f, 0.06f);
  const float ellipsoid = radii_m.z() * (p.cwiseQuotient(radii_m).norm() - 1);
  const float bumps = 0.004f * noise(p / 0.045f + Vec3::Constant(0.3f));
  return ellipsoid + bumps;
}

/// A block or a disc from which tools of random kinds and sizes have cut.
class MilledPart {
 public:
  explicit MilledPart(Random& random)
      : half_size_m_{random.uniform(0.07f, 0.09f), random.uniform(0.05f, 0.08f), random.uniform(0.03f, 0.06f)},
        round_(random.chance(0.4f)) {
    // Each of the six sides gets one cut, and the first cuts are all of different kinds.
    const int first_kind = random.below(kToolCount);
    for (int side = 0; Cut& cut : cuts_) {
      cut.axis = side / 2;
      cut.sign = side % 2 == 0 ? 1 : -1;
      cut.tool = Tool((first_kind + side++) % kToolCount);
      cut.center_m = Vec2{random.uniform(-0.012f, 0.012f), random.uniform(-0.012f, 0.012f)};
      cut.radius_m = random.uniform(0.014f, 0.032f);
      cut.depth_m = random.uniform(0.005f, 0.016f);
    }
  }

  float distance(const Vec3& p) const {
    float result = round_ ? std::max(p.head<2>().norm() - half_size_m_.x(), std::abs(p.z()) - half_size_m_.z())
                          : box_distance(p, Vec3::Zero(), half_size_m_);
    for (const Cut& cut : cuts_) {
      const float side_m = half_size_m_[round_ && cut.axis == 1 ? 0 : cut.axis];
      const Vec2 across = Vec2(p[(cut.axis + 1) % 3], p[(cut.axis + 2) % 3]) - cut.center_m;
      result = std::max(result, -cut.distance(across, cut.sign * p[cut.axis] - side_m + cut.depth_m));
    }
    return result;
  }

 private:
  enum class Tool : std::uint8_t { kPocket, kCone, kSlot, kBowl, kRoundPocket, kGroove };
  static constexpr int kToolCount = 6;

  struct Cut {
    Tool tool = Tool::kPocket;
    int axis = 0;
    float sign = 1;
    Vec2 center_m;
    float radius_m = 0, depth_m = 0;

    /// Returns the distance from the removed solid, of a point that is this far above the cut's deepest place.
    float distance(const Vec2& across_m, float height_m) const {
      const Vec2 wall_normal = Vec2(depth_m, -radius_m).normalized();
      const float bowl_radius_m = (square(radius_m) + square(depth_m)) / (2 * depth_m);
      switch (tool) {
        case Tool::kPocket:
          return std::max(across_m.cwiseAbs().maxCoeff() - radius_m, -height_m);
        case Tool::kRoundPocket:
          return std::max(across_m.norm() - radius_m, -height_m);
        case Tool::kSlot:
          return std::max(std::abs(across_m.x()) - radius_m / 2, -height_m);
        case Tool::kCone:
          return wall_normal.dot(Vec2(across_m.norm(), height_m));
        case Tool::kGroove:
          return wall_normal.dot(Vec2(std::abs(across_m.y()), height_m));
        default:
          return std::hypot(across_m.norm(), height_m - bowl_radius_m) - bowl_radius_m;
      }
    }
  };

  Vec3 half_size_m_;
  bool round_;
  std::array<Cut, 6> cuts_;
};

/// A few lobes that meet in the middle, covered in wavy ribs.
class RibbedFigure {
 public:
  explicit RibbedFigure(Random& random)
      : waves_(random), across_ribs_(random.direction() / random.uniform(0.004f, 0.009f)) {
    for (Lobe& lobe : lobes_) {
      lobe.radius_m = random.uniform(0.015f, 0.04f);
      lobe.end_m = random.direction() * (0.1f - lobe.radius_m);
    }
  }

  float distance(const Vec3& p) const {
    constexpr float kBodyRadiusM = 0.045f, kJointRoundingM = 0.02f, kWaveLengthM = 0.04f;
    constexpr float kRibSlope = 0.45f;  // The ribs' flanks are this steep.
    float result = sphere_distance(p, Vec3::Zero(), kBodyRadiusM);
    for (const Lobe& lobe : lobes_) {
      result = smooth_min(result, capsule_distance(p, Vec3::Zero(), lobe.end_m, lobe.radius_m), kJointRoundingM);
    }
    const float phase = 2 * kPi * (across_ribs_.dot(p) + 0.5f * waves_(p / kWaveLengthM));
    return result + kRibSlope * std::sin(phase) / (2 * kPi * across_ribs_.norm());
  }

 private:
  struct Lobe {
    Vec3 end_m;
    float radius_m = 0;
  };

  NoiseField waves_;
  Vec3 across_ribs_;  ///< Its length is the number of ribs in a metre.
  std::array<Lobe, 5> lobes_;
};

/// Made-up surroundings, as a function from a direction to the linear light that comes from there.
class Landscape {
 public:
  explicit Landscape(Random& random)
      : hue_noise_{NoiseField(random), NoiseField(random), NoiseField(random)}, texture_noise_(random) {
    for (Vec3& lamp : lamps_) lamp = (random.direction() + Vec3::UnitZ()).normalized();
  }

  Vec3 light_from(const Vec3& d) const {
    constexpr float kLampCosine = 0.999f;  // A lamp is 5 degrees across.
    constexpr float kGroundZ = -0.15f;
    const Vec3 lamp_light(12, 11, 9), sky(0.35f, 0.45f, 0.65f), walls(0.25f, 0.15f, 0.1f), ground(0.08f, 0.12f, 0.06f);

    for (const Vec3& lamp : lamps_) {
      if (d.dot(lamp) > kLampCosine) return lamp_light;
    }
    const Vec3 hue = (0.4f * Vec3(hue_noise_[0](3 * d), hue_noise_[1](3 * d), hue_noise_[2](3 * d))).array().exp();
    const float texture = std::exp(0.3f * texture_noise_(6 * d) + 0.15f * texture_noise_(20 * d));
    // Rounding the noise gives the skyline flat roofs.
    const float skyline_z = 0.2f + 0.12f * std::round(hue_noise_[0](5 * Vec3(d.x(), d.y(), 0).normalized()));
    if (d.z() > skyline_z) return texture * hue.cwiseSqrt().cwiseProduct(sky);
    return texture * hue.cwiseProduct(d.z() > kGroundZ ? walls : ground);
  }

 private:
  std::array<NoiseField, 3> hue_noise_;
  NoiseField texture_noise_;
  std::array<Vec3, 5> lamps_;
};

}  // namespace

const std::map<std::string, MirrorShape>& mirror_shape_names() {
  static const std::map<std::string, MirrorShape> names = {
      {"dented", MirrorShape::kDented}, {"part", MirrorShape::kPart},     {"relief", MirrorShape::kRelief},
      {"pebble", MirrorShape::kPebble}, {"milled", MirrorShape::kMilled}, {"ribbed", MirrorShape::kRibbed}};
  return names;
}

Mesh make_mirror_shape(MirrorShape shape, float voxel_m, std::uint32_t seed) {
  constexpr float kHalfSizeM = 0.13f;      // Every shape fits in a cube that reaches this far from the origin.
  constexpr float kOffGridVoxels = 0.37f;  // The part is shifted by this much, so that no flat face lies on the grid.
  // Bumps make these functions change faster than true distances, which the mesher relies on to skip empty space.
  constexpr float kDistanceScale = 0.6f;
  constexpr float kMinPartShare = 0.01f;  // Smaller loose pieces are dropped.

  Random random(1);
  const NoiseField noise(random);
  Random seeded(seed, 1);
  const MilledPart milled(seeded);
  const RibbedFigure ribbed(seeded);
  const auto distance = [&](const Vec3& p) {
    if (shape == MirrorShape::kMilled) return milled.distance(p + Vec3::Constant(kOffGridVoxels * voxel_m));
    if (shape == MirrorShape::kRibbed) return ribbed.distance(p);
    if (shape == MirrorShape::kDented) return dented_distance(p);
    if (shape == MirrorShape::kPart) return part_distance(p + Vec3::Constant(kOffGridVoxels * voxel_m));
    if (shape == MirrorShape::kRelief) return relief_distance(p, noise);
    return pebble_distance(p, noise);
  };
  const auto distances = [&](std::span<const Vec3> points, float /*reach*/, std::span<float> values) {
    for (std::size_t i = 0; i < points.size(); ++i) values[i] = kDistanceScale * distance(points[i]);
  };
  const Box box_m(Vec3::Constant(-kHalfSizeM), Vec3::Constant(kHalfSizeM));
  return large_parts(mesh_solid(box_m, voxel_m, distances), kMinPartShare);
}

Image<Vec3> make_panorama(std::uint32_t seed, int width) {
  Random random(seed, 1);
  const Landscape landscape(random);
  Image<Vec3> panorama(width, width / 2, Vec3::Zero());
  parallel_for(panorama.height, [&](std::int64_t y) {
    const float v = (float(y) + 0.5f) / float(panorama.height);
    for (int x = 0; x < width; ++x) {
      const float u = (float(x) + 0.5f) / float(width);
      panorama(x, int(y)) = landscape.light_from(panorama_direction(u, v));
    }
  });
  return panorama;
}

}  // namespace vrecon
