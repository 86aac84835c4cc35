#include "synth/postures.hpp"

#include <vrecon/core/error.hpp>
#include <vrecon/geometry/heads.hpp>
#include <vrecon/geometry/simplify.hpp>

#include "synth/furniture.hpp"
#include "synth/workbench.hpp"

namespace vrecon {
namespace {

/// Where the two bones of a left limb point. +X is away from the body, and +Z is forward.
struct Limb {
  std::array<float, 3> upper, lower;
};

constexpr Limb kHangingArm{{0.13f, -1, 0}, {0.05f, -1, 0.2f}};
constexpr Limb kHoldingArm{{0.15f, -1, 0.25f}, {-0.25f, 0.05f, 1}};
constexpr std::array<Limb, 10> kArms = {kHangingArm,
                                        kHangingArm,
                                        kHangingArm,
                                        kHoldingArm,
                                        Limb{{0.15f, -1, 0.4f}, {-1, 0.15f, 0.3f}},      // Folded.
                                        Limb{{0.7f, -1, -0.3f}, {-0.7f, -0.8f, 0.4f}},   // Hand on the hip.
                                        Limb{{0.2f, -0.7f, 0.7f}, {-0.4f, 1, 0}},        // Hand at the face.
                                        Limb{{1, 0.2f, 0.2f}, {0.2f, 1, 0.1f}},          // Waving.
                                        Limb{{1, -0.3f, 0.3f}, {1, -0.1f, 0.4f}},        // Held out.
                                        Limb{{0.15f, -0.7f, 0.7f}, {-0.1f, -0.1f, 1}}};  // On a desk.
constexpr std::array<Limb, 3> kStandingLegs = {Limb{{0.04f, -1, 0}, {0.03f, -1, -0.05f}},
                                               Limb{{0.1f, -1, 0.05f}, {0.08f, -1, -0.05f}},
                                               Limb{{0.03f, -1, 0.3f}, {0, -1, -0.1f}}};
constexpr std::array<Limb, 4> kSeatedLegs = {
    Limb{{0.15f, -0.1f, 1}, {0, -1, 0}}, Limb{{0.35f, -0.15f, 1}, {-0.1f, -1, -0.4f}},
    Limb{{0.1f, -0.25f, 1}, {0, -1, 0.8f}}, Limb{{-0.15f, 0.1f, 1}, {-0.2f, -1, 0.3f}}};
constexpr std::array<Limb, 4> kLegsOnFloor = {Limb{{0.8f, 0.1f, 0.7f}, {-1, -0.15f, -0.2f}},  // Crossed.
                                              Limb{{0.15f, 0, 1}, {0.1f, 0, 1}},              // Stretched out.
                                              Limb{{0.2f, 0.8f, 0.7f}, {0, -0.9f, 0.6f}},     // Knees up.
                                              Limb{{0.1f, -0.5f, 0.8f}, {0, 0, -1}}};         // Kneeling.

/// Sets the directions of a pair of limbs. The two are mostly alike.
void aim_limbs(JointPositions& joints_m, Joint left, Joint right, std::span<const Limb> choices, float spread_rad,
               Random& random) {
  const Limb& shared = random.pick(choices);
  for (const Joint root : {left, right}) {
    const Limb& limb = random.chance(0.7f) ? shared : random.pick(choices);
    const Vec3 mirror(root == left ? 1 : -1, 1, 1);
    joints_m[root + 1] = joints_m[root] + random.turn(spread_rad) * Vec3(limb.upper.data()).cwiseProduct(mirror);
    joints_m[root + 2] = joints_m[root + 1] + random.turn(spread_rad) * Vec3(limb.lower.data()).cwiseProduct(mirror);
  }
}

Mesh pose_still(const Figure& figure, Posture posture, Random& random) {
  // place_joints turns each limb the way that a motion's rest pose has it, so a made-up rest pose sets the limbs.
  Motion motion{.rest_m = figure.joints_m};
  const bool sits = posture == Posture::kSeated || posture == Posture::kOnFloor;
  std::span<const Limb> legs = kStandingLegs;
  if (sits) legs = posture == Posture::kSeated ? kSeatedLegs : kLegsOnFloor;
  aim_limbs(motion.rest_m, kLeftUpLeg, kRightUpLeg, legs, posture == Posture::kLying ? 0.3f : 0.12f, random);
  aim_limbs(motion.rest_m, kLeftArm, kRightArm, kArms, 0.22f, random);

  const float stoop_rad = sits ? random.uniform(-0.55f, 0.55f) : random.normal(random.chance(0.15f) ? 0.5f : 0.06f);
  const Eigen::Quaternionf trunk =
      random.turn(0.12f) * Eigen::AngleAxisf(sits ? stoop_rad : std::abs(stoop_rad), Vec3::UnitX());
  BodyPose pose;
  pose.rotations.fill(trunk);
  for (const Joint joint : {kHips, kLeftUpLeg, kLeftLeg, kLeftFoot, kRightUpLeg, kRightLeg, kRightFoot})
    pose.rotations[joint].setIdentity();
  pose.rotations[kHead] = random.turn(0.35f) * trunk;
  const Vec3& hips_m = figure.joints_m[kHips];
  return moved(pose_mesh(figure, place_joints(figure, motion, pose)),
               Eigen::Affine3f(Eigen::Translation3f(-hips_m.x(), 0, -hips_m.z())));
}

/// Puts something against the part of a person that reaches furthest in some direction, as a hand or a back does.
void add_carried_thing(Mesh& person, Random& random) {
  constexpr float kLowestHandM = 0.6f;
  const Vec3 direction = Vec3{random.normal(), random.normal(0.15f), 0.6f + random.normal()}.normalized();
  const float floor_m = bounds(person).min().y();
  const Vec3 grip_m = std::ranges::max(person.vertices, {}, [&](const Vec3& vertex) {
    return vertex.y() - floor_m > kLowestHandM ? vertex.dot(direction) : -std::numeric_limits<float>::max();
  });
  Workbench bench(random);
  const float kind = random.uniform();
  if (kind < 0.15f) {
    const Vec3 along = random.direction();
    bench.rod(grip_m - 0.15f * along, grip_m + random.uniform(0.3f, 0.8f) * along, random.uniform(0.012f, 0.04f));
  } else if (kind < 0.35f) {
    bench.box(grip_m, {random.uniform(0.2f, 0.5f), 0.02f, random.uniform(0.15f, 0.35f)}, random.turn(1));
  } else if (kind < 0.6f) {
    // A ball, which may be in the air.
    const float size_m = random.uniform(0.1f, 0.32f), flight_m = random.chance(0.4f) ? random.uniform(0, 0.5f) : 0;
    bench.ball(grip_m + (0.4f * size_m + flight_m) * direction, Vec3::Constant(size_m), 0,
               Eigen::Quaternionf::Identity());
  } else {
    const Mesh thing = make_clutter(0.5f, random);
    bench.place(thing, grip_m + 0.05f * direction - random.uniform(0.3f, 1) * bounds(thing).max().y() * Vec3::UnitY());
  }
  append(person, bench.finish());
}

float seat_height_m(const Mesh& person) {
  constexpr float kHipRadiusM = 0.1f, kHeelClearanceM = 0.2f;
  float lowest_m = 0.7f;
  for (const Vec3& vertex : person.vertices) {
    if (std::hypot(vertex.x(), vertex.z()) < kHipRadiusM && vertex.y() > kHeelClearanceM)
      lowest_m = std::min(lowest_m, vertex.y());
  }
  return lowest_m;
}

}  // namespace

PosedPerson pose_person(const Cast& cast, Split split, Random& random, bool is_detailed) {
  constexpr int kFaces = 8000;
  using enum Posture;
  PosedPerson person{
      .posture = random.pick(std::array{kMoving, kMoving, kMoving, kMoving, kStanding, kStanding, kStanding, kSeated,
                                        kSeated, kSeated, kSeated, kSeated, kOnFloor, kLying, kLying})};
  Mesh& mesh = person.mesh;
  const bool from_motion = person.posture == kMoving || (person.posture == kLying && random.chance(0.3f));
  mesh = from_motion ? cast.perform({.split = split}, random)(0)
                     : pose_still(cast.dress(split, random), person.posture, random);
  try {
    if (!is_detailed) mesh = simplify(mesh, kFaces, head_weights(mesh)).mesh;
  } catch (const FrameError&) {
    mesh.confidence.clear();  // Hair of many loose strands cannot be simplified, and is only slower to render.
  }
  if (person.posture == kLying) {
    const float roll_rad = kPi / 2 * float(random.below(4)) + random.normal(0.2f);
    mesh = moved(mesh, Eigen::AngleAxisf(-kPi / 2, Vec3::UnitX()) * Eigen::AngleAxisf(roll_rad, Vec3::UnitY()) *
                           Eigen::Translation3f(0, -bounds(mesh).center().y(), 0));
  }
  // A body that lies down settles, so it does not rest on its lowest point alone.
  const float sunk_m = person.posture == kLying ? random.uniform(0, 0.12f) * bounds(mesh).sizes().y() : 0;
  mesh = moved(mesh, Eigen::Affine3f(Eigen::Translation3f(0, -bounds(mesh).min().y() - sunk_m, 0)));
  person.seat_m = seat_height_m(mesh);
  if (person.posture != kLying && random.chance(0.22f)) add_carried_thing(mesh, random);
  return person;
}

}  // namespace vrecon
