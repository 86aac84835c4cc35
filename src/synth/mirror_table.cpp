#include "synth/mirror_table.hpp"

namespace vrecon {
namespace {

Vec2 random_pair(Random& random, float low, float high) {
  return Vec2{random.uniform(low, high), random.uniform(low, high)};
}

Vec3 random_albedo(Random& random, float low, float high) {
  return Vec3{random.uniform(low, high), random.uniform(low, high), random.uniform(low, high)};
}

}  // namespace

MirrorTable::MirrorTable(const Box& object_m, Random& random)
    : foot_m_(object_m.center().x(), object_m.center().y(), object_m.min().z()),
      radius_m_(object_m.sizes().maxCoeff() / 2),
      turn_(random.uniform(0, kPi)),
      color_(random_albedo(random, 0.3f, 0.8f)),
      grain_(random.uniform(0.05f, 0.3f)),
      noise_(random) {
  constexpr float kMinReach = 2.5f, kMaxReach = 7;  // Each edge is this many of the object's radii from its foot.
  constexpr int kMaxSheets = 14;
  constexpr float kMinSheetSide = 0.4f, kMaxSheetSide = 1.6f;
  top_.min() = -random_pair(random, kMinReach, kMaxReach);
  top_.max() = random_pair(random, kMinReach, kMaxReach);
  sheets_.resize(random.below(kMaxSheets + 1));
  for (Sheet& sheet : sheets_) {
    sheet.area.min() = random_pair(random, -kMaxReach / 2, kMaxReach / 2);
    sheet.area.max() = sheet.area.min() + random_pair(random, kMinSheetSide, kMaxSheetSide);
    sheet.color = random_albedo(random, 0.05f, 1);
  }
}

Vec2 MirrorTable::to_table(const Vec3& point_m) const { return turn_ * (point_m - foot_m_).head<2>() / radius_m_; }

std::optional<float> MirrorTable::distance_along(const Vec3& origin_m, const Vec3& direction) const {
  if (direction.z() >= 0) return std::nullopt;
  const float distance_m = (foot_m_.z() - origin_m.z()) / direction.z();
  if (!top_.contains(to_table(origin_m + distance_m * direction))) return std::nullopt;
  return distance_m;
}

Vec3 MirrorTable::albedo(const Vec3& point_m) const {
  constexpr float kShadowDepth = 0.4f;  // The table is darker by this share at the object's foot.
  const Vec2 place = to_table(point_m);
  const float shadow = 1 - kShadowDepth * std::exp(-place.squaredNorm());
  for (const Sheet& sheet : sheets_) {
    if (sheet.area.contains(place)) return shadow * sheet.color;
  }
  // The grain is long along the table's first axis, and has a coarse and a fine part.
  const Vec3 stretched(place.x(), 8 * place.y(), 0);
  return shadow * color_ * std::exp(grain_ * (noise_(stretched) + 0.5f * noise_(3 * stretched)));
}

}  // namespace vrecon
