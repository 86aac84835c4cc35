#include "synth/furniture.hpp"

namespace vrecon {
namespace {

/// Makes a unit sphere from rings of latitude about the Y axis, with one vertex at each pole.
Mesh make_unit_sphere() {
  constexpr int kRings = 47, kAround = 96;
  Mesh mesh;
  for (int ring = 1; ring <= kRings; ++ring) {
    const float polar = kPi * float(ring) / (kRings + 1);
    for (int i = 0; i < kAround; ++i) {
      const float angle = 2 * kPi * float(i) / kAround;
      mesh.vertices.emplace_back(std::sin(polar) * std::sin(angle), std::cos(polar), std::sin(polar) * std::cos(angle));
    }
  }
  const int top = kRings * kAround, bottom = top + 1;
  mesh.vertices.insert(mesh.vertices.end(), {Vec3::UnitY(), -Vec3::UnitY()});
  for (int i = 0; i < kAround; ++i) {
    const int next = (i + 1) % kAround;
    mesh.faces.emplace_back(top, i, next);
    mesh.faces.emplace_back(bottom, top - kAround + next, top - kAround + i);
    for (int row = 0; row < top - kAround; row += kAround) {
      mesh.faces.emplace_back(row + i, row + kAround + i, row + next);
      mesh.faces.emplace_back(row + next, row + kAround + i, row + kAround + next);
    }
  }
  return mesh;
}

}  // namespace

Mesh make_rounded_box(const Vec3& half_m, float squareness) {
  Mesh mesh = make_unit_sphere();
  for (Vec3& p : mesh.vertices) {
    const float p_norm = std::pow(p.array().abs().pow(squareness).sum(), 1 / squareness);
    p = half_m.cwiseProduct(p) / p_norm;
  }
  return mesh;
}

Mesh make_prop(Random& random) {
  // Of all props, 40% are balls, 15% boards, 30% boxes and 15% sticks.
  const float kind = random.uniform();
  const bool is_ball = kind < 0.4f;
  const bool is_board = !is_ball && kind < 0.55f;
  const bool is_stick = kind > 0.85f;
  if (is_ball) return make_rounded_box(Vec3::Constant(random.uniform(0.035f, 0.2f)));

  Vec3 half_m{random.uniform(0.03f, 0.2f), random.uniform(0.03f, 0.2f), random.uniform(0.03f, 0.12f)};
  if (is_board) half_m.z() = random.uniform(0.006f, 0.02f);
  if (is_stick) {
    const float radius_m = half_m.x() / 8 + 0.006f;
    half_m = {radius_m, random.uniform(0.2f, 0.5f), radius_m};
  }
  const float squareness = random.uniform(2.5f, 12);
  return make_rounded_box(half_m, squareness);
}

}  // namespace vrecon
