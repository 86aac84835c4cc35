#include "synth/cast.hpp"

#include <algorithm>
#include <memory>
#include <vrecon/core/error.hpp>
#include <vrecon/io/mesh_file.hpp>

#include "synth/props.hpp"
#include "synth/tailoring.hpp"

namespace vrecon {
namespace {

constexpr float kClothEdgeM = 0.018f;

/// The fourth of every seven items is kept for validation. A list too short for that serves both splits.
template <class Items>
const auto& pick(const Items& items, Split split, Random& random) {
  for (;;) {
    const int i = random.below(items.size());
    if (items.size() < 4 || (i % 7 == 3) == (split == Split::kValidation)) return items[i];
  }
}

MakeHuman::Traits random_traits(Random& random) {
  const float female = clamp(random.uniform(-0.6f, 1.6f), 0, 1), old = square(random.uniform());
  const Vec3 origin = Vec3{random.uniform(), random.uniform(), random.uniform()}.array().square() + 1e-3f;
  const float height = random.uniform(-0.25f, 0.25f);
  MakeHuman::Traits traits = {{"female", female},
                              {"male", 1 - female},
                              {"old", old},
                              {"young", 1 - old},
                              {"african", origin[0] / origin.sum()},
                              {"asian", origin[1] / origin.sum()},
                              {"caucasian", origin[2] / origin.sum()},
                              {"minheight", std::max(-height, 0.0f)},
                              {"maxheight", std::max(height, 0.0f)}};
  for (const std::string trait : {"muscle", "weight"}) {
    const float amount = clamp(random.normal(0.5f), -1, 1);
    traits["min" + trait] = std::max(-amount, 0.0f);
    traits["max" + trait] = std::max(amount, 0.0f);
    traits["average" + trait] = 1 - std::abs(amount);
  }
  return traits;
}

/// One person going through one motion.
struct Actor {
  Figure figure;
  const Motion* motion = nullptr;
  float start_s = 0;
  JointRotations quirks;  ///< Each joint's own departure from the motion.
  Pose world_from_motion = Pose::Identity();
  Mesh prop;  ///< At rest, beside prop_joint.
  Joint prop_joint = kHips;

  Mesh at(float time_s) const {
    BodyPose pose = motion->at(start_s + time_s);
    const JointRotations plain = pose.rotations;
    for (int j = 1; j < kJointCount; ++j) {
      const int parent = kJointParents[j];
      pose.rotations[j] = pose.rotations[parent] * plain[parent].inverse() * plain[j] * quirks[j];
    }
    const auto posed_from_rest = place_joints(figure, *motion, pose);
    Mesh mesh = pose_mesh(figure, posed_from_rest);
    const Vec3 shift(pose.hips_m.x(), -bounds(mesh).min().y(), pose.hips_m.z());
    Mesh carried = prop;
    for (Vec3& p : carried.vertices) p = posed_from_rest[prop_joint] * p;
    append(mesh, carried);
    for (Vec3& p : mesh.vertices) p = world_from_motion * (p + shift);
    return mesh;
  }

  void add_quirks(Random& random) {
    const float quirk_rad = random.uniform(0, 0.2f);
    for (int j = 0; j < kJointCount; ++j) {
      const bool arm = (j >= kLeftArm && j <= kLeftHand) || (j >= kRightArm && j <= kRightHand);
      quirks[j] = random.turn(arm ? 2 * quirk_rad : 0.6f * quirk_rad);
    }
  }

  /// Turns the motion at random about its first position, and puts that at `place_m`.
  void stand_at(const Vec3& place_m, Random& random) {
    const Vec3 hips = motion->at(start_s).hips_m;
    world_from_motion = Eigen::Translation3f(place_m) * Eigen::AngleAxisf(random.uniform(0, 2 * kPi), Vec3::UnitY()) *
                        Eigen::Translation3f(-hips.x(), 0, -hips.z());
  }

  void carry(Mesh thing, Random& random) {
    const float reach_m = 0.5f * bounds(thing).sizes().minCoeff();
    prop_joint = random.pick(std::array{kLeftHand, kRightHand, kLeftHand, kRightHand, kLeftHand, kRightHand, kChest});
    const Vec3& joint = figure.joints_m[prop_joint];
    const Vec3 along = (joint - figure.joints_m[kJointParents[prop_joint]]).normalized();
    Vec3 place = joint + 0.1f * along + (reach_m + 0.015f) * (along.y() * along - Vec3::UnitY()).normalized();
    if (prop_joint == kChest) place = joint - (0.1f + 0.6f * reach_m) * Vec3::UnitZ();
    if (random.chance(0.2f)) place += random.normal3(0.2f);  // Thrown.
    const Eigen::Quaternionf turn = random.turn(2);
    const Vec3 center = bounds(thing).center();
    for (Vec3& p : thing.vertices) p = place + turn * (p - center);
    prop = std::move(thing);
  }
};

}  // namespace

Cast::Cast(const Path& folder) : Cast(folder, read_joint_map(folder / "joint_map.csv")) {}

Cast::Cast(const Path& folder, const std::map<std::string, JointNames>& joint_map)
    : makehuman_(folder, joint_map.at("makehuman")) {
  for (const std::string family : {"valid", "rocketbox"}) {
    for (const Path& file : list_files(folder / ("avatars_" + family), {".glb"})) {
      Figure& avatar = avatars_.emplace_back(read_avatar(file, joint_map.at(family)));
      weld(avatar);
      subdivide(avatar, kClothEdgeM);
    }
  }
  for (const Path& file : list_files(folder / "motion_cmu", {".bvh"})) {
    std::ranges::move(read_motions(file, joint_map), std::back_inserter(captured_));
  }
  // Partners' files are named ..._a and ..._b. They are kept apart from the solos, so that the two share a split.
  for (std::size_t i = 0; i + 1 < captured_.size(); ++i) {
    if (captured_[i].name.ends_with("_a") && captured_[i + 1].name.ends_with("_b"))
      duets_.push_back({captured_[i], captured_[i + 1]});
  }
  std::erase_if(captured_,
                [](const Motion& motion) { return motion.name.ends_with("_a") || motion.name.ends_with("_b"); });
  for (const Path& file : list_files(folder / "motion_mesh2motion", {".glb"})) {
    std::ranges::move(read_motions(file, joint_map), std::back_inserter(animated_));
  }
  for (const char* part : {"props_cc0", "props_ycb_ccby"}) {
    for (const Path& file : list_files(folder / part, {".ply"})) props_.push_back(read_mesh(file));
  }
  if (avatars_.empty() || captured_.empty() || duets_.empty() || animated_.empty() || props_.empty()) {
    throw Error("{} lacks avatars, motions, a pair's motions or props; see docs/training.md for its layout",
                folder.string());
  }
}

Figure Cast::dress_makehuman(Split split, Random& random) const {
  const MakeHuman::Shape shape = makehuman_.shape(random_traits(random));
  Figure figure = makehuman_.body(shape);
  paint_plain(figure.mesh, random_skin_color(random), random);

  enum class Stuff : std::uint8_t { kCloth, kHair, kStiff };
  const auto wear = [&](std::initializer_list<std::string_view> words, Stuff stuff) {
    std::vector<std::string> names = makehuman_.garment_names();
    std::erase_if(names, [&](const std::string& name) {
      return std::ranges::none_of(words, [&](std::string_view word) { return name.find(word) != std::string::npos; });
    });
    if (names.empty()) return;
    Figure part = makehuman_.garment(pick(names, split, random), shape);
    weld(part);
    if (stuff == Stuff::kCloth) {
      for (Skin& skin : part.skin) skin.cloth = 1;
      subdivide(part, kClothEdgeM);
      drape(part, random);
    }
    if (stuff == Stuff::kHair) {
      paint_plain(part.mesh, random_hair_color(random), random);
    } else {
      paint_fabric(part.mesh, random);
    }
    close_openings(part);
    figure.add(part);
  };

  wear({"low-poly"}, Stuff::kHair);  // The eyes.
  const float style = random.uniform();
  if (style < 0.45f) {
    wear({"suit"}, Stuff::kCloth);
  } else if (style < 0.65f) {
    wear({"dress", "tunic"}, Stuff::kCloth);
  } else {
    wear({"top", "tee", "sleeveless"}, Stuff::kCloth);
    wear({"jeans", "skirt"}, Stuff::kCloth);
  }
  if (random.chance(0.1f)) wear({"coat"}, Stuff::kCloth);
  if (random.chance(0.75f)) wear({"shoes", "boots"}, Stuff::kStiff);
  if (random.chance(0.8f)) wear({"afro", "bob", "braid", "long0", "ponytail", "short0"}, Stuff::kHair);
  if (random.chance(0.1f)) wear({"fedora", "hat", "helmet"}, Stuff::kStiff);
  return figure;
}

Figure Cast::dress(Split split, Random& random) const {
  Figure figure;
  if (random.chance(0.5f)) {
    figure = dress_makehuman(split, random);
  } else {
    figure = pick(avatars_, split, random);
    if (figure.mesh.colors.empty()) paint_outfit(figure, random);
    drape(figure, random);
    close_openings(figure);
  }
  if (random.chance(0.14f)) {
    Figure skirt = make_skirt(figure, random);
    paint_fabric(skirt.mesh, random);
    close_openings(skirt);
    figure.add(skirt);
  }
  curl_fingers(figure, random);
  reshape(figure, random);
  return figure;
}

Performance Cast::perform(const CastOptions& options, Random& random) const {
  if (options.people < 1 || options.people > 2)
    throw Error("{} people were asked for; expected 1 or 2", options.people);
  const auto actors = std::make_shared<std::vector<Actor>>(options.people);
  const std::array<Motion, 2>* duet =
      random.chance(options.people == 2 ? 0.35f : 0.12f) ? &pick(duets_, options.split, random) : nullptr;
  const int lead = random.below(2);
  const float apart_m = options.people == 2 ? random.uniform(0.5f, 1.2f) : 0;
  for (int i = 0; i < options.people; ++i) {
    Actor& actor = (*actors)[i];
    actor.figure = dress(options.split, random);
    actor.motion = duet != nullptr ? &(*duet)[(lead + i) % 2]
                                   : &pick(random.chance(0.75f) ? captured_ : animated_, options.split, random);
    actor.start_s = random.uniform(0, actor.motion->duration_s());
    actor.add_quirks(random);
    actor.stand_at(Vec3((float(i) - 0.5f) * apart_m, 0, 0), random);
  }
  if (duet != nullptr && options.people == 2) {
    Actor& partner = actors->back();
    partner.start_s = actors->front().start_s;
    partner.world_from_motion = actors->front().world_from_motion;
  }

  Mesh furniture;
  if (options.props) {
    Mesh thing = random.chance(0.45f) ? random.pick(props_) : make_prop(random);
    if (thing.colors.empty()) paint_fabric(thing, random);
    if (const Box box = bounds(thing); box.sizes().minCoeff() > 0.33f && box.sizes().maxCoeff() > 0.5f) {
      const Eigen::AngleAxisf turn(random.uniform(0, 2 * kPi), Vec3::UnitY());
      const Vec3 place(0, -box.min().y(), random.uniform(0.4f, 0.8f));
      for (Vec3& p : thing.vertices) p = turn * p + place;
      furniture = std::move(thing);
    } else {
      actors->front().carry(std::move(thing), random);
    }
  }
  return [actors, furniture](float time_s) {
    Mesh scene = furniture;
    for (const Actor& actor : *actors) append(scene, actor.at(time_s));
    return scene;
  };
}

}  // namespace vrecon
