#include "synth/cast.hpp"

#include <algorithm>
#include <memory>
#include <vrecon/core/error.hpp>
#include <vrecon/io/mesh_file.hpp>

#include "synth/actor.hpp"
#include "synth/furniture.hpp"
#include "synth/tailoring.hpp"

namespace vrecon {
namespace {

// Cloth is subdivided to edges of this length, so that it can show the narrowest folds.
constexpr float kClothEdgeM = 0.018f;

/// Picks a random item of one split. The fourth of every seven items is kept for validation. A list that is too short
/// to have one serves both splits.
template <class Items>
const auto& pick(const Items& items, Split split, Random& random) {
  constexpr int kPeriod = 7, kValidationPlace = 3;
  while (true) {
    const int i = random.below(items.size());
    const Split own_split = i % kPeriod == kValidationPlace ? Split::kValidation : Split::kTraining;
    if (std::ssize(items) <= kValidationPlace || own_split == split) return items[i];
  }
}

/// Draws a body: its gender, age, origin, height, muscle and weight.
MakeHuman::Traits random_traits(Random& random) {
  // The clamp makes over half of the bodies wholly male or female, and the square makes most of them young.
  const float female = clamp(random.uniform(-0.6f, 1.6f), 0, 1);
  const float old = square(random.uniform());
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

/// How a piece that is fitted to a MakeHuman body is finished.
enum class Finish : std::uint8_t {
  kCloth,  ///< Draped, and painted as fabric.
  kStiff,  ///< Keeps its shape, and is painted as fabric.
  kHair,   ///< Keeps its shape, and gets a hair colour.
};

void apply_finish(Figure& piece, Finish finish, Random& random) {
  weld(piece);
  if (finish == Finish::kCloth) {
    for (Skin& skin : piece.skin) skin.cloth = 1;
    subdivide(piece, kClothEdgeM);
    drape(piece, random);
  }
  if (finish == Finish::kHair) {
    paint_plain(piece.mesh, random_hair_color(random), random);
  } else {
    paint_fabric(piece.mesh, random);
  }
  close_openings(piece);
}

std::vector<std::string> names_with(std::vector<std::string> names, std::initializer_list<std::string_view> words) {
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::none_of(words, [&](std::string_view word) { return name.find(word) != std::string::npos; });
  });
  return names;
}

/// Tells whether a thing is large enough to be furniture, which stands on the floor instead of being carried.
bool is_furniture(const Mesh& thing) {
  const Vec3 size_m = bounds(thing).sizes();
  return size_m.minCoeff() > 0.33f && size_m.maxCoeff() > 0.5f;
}

/// Turns a piece of furniture at random, and stands it on the floor a little way from the origin.
Mesh place_furniture(Mesh thing, Random& random) {
  const Eigen::AngleAxisf turn(random.uniform(0, 2 * kPi), Vec3::UnitY());
  const Vec3 place_m(0, -bounds(thing).min().y(), random.uniform(0.4f, 0.8f));
  for (Vec3& p : thing.vertices) p = turn * p + place_m;
  return thing;
}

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
    for (const Path& file : list_files(folder / part, {".ply"})) props_.push_back(read_mesh_without_texture(file));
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

  // Puts on a random piece whose name contains one of the words, if there is any.
  const auto wear = [&](std::initializer_list<std::string_view> words, Finish finish) {
    const std::vector<std::string> names = names_with(makehuman_.garment_names(), words);
    if (names.empty()) return;
    Figure piece = makehuman_.garment(pick(names, split, random), shape);
    apply_finish(piece, finish, random);
    figure.add(piece);
  };

  wear({"low-poly"}, Finish::kHair);  // MakeHuman's name for the eyes.
  const float style = random.uniform();
  if (style < 0.45f) {
    wear({"suit"}, Finish::kCloth);
  } else if (style < 0.65f) {
    wear({"dress", "tunic"}, Finish::kCloth);
  } else {
    wear({"top", "tee", "sleeveless"}, Finish::kCloth);
    wear({"jeans", "skirt"}, Finish::kCloth);
  }
  if (random.chance(0.1f)) wear({"coat"}, Finish::kCloth);
  if (random.chance(0.75f)) wear({"shoes", "boots"}, Finish::kStiff);
  if (random.chance(0.8f)) wear({"afro", "bob", "braid", "long0", "ponytail", "short0"}, Finish::kHair);
  if (random.chance(0.1f)) wear({"fedora", "hat", "helmet"}, Finish::kStiff);
  return figure;
}

Figure Cast::dress(Split split, Random& random) const {
  constexpr float kMakeHumanShare = 0.5f;  // The other figures are avatars.
  constexpr float kSkirtShare = 0.14f;     // These get a made-up skirt over whatever they wear.

  Figure figure;
  if (random.chance(kMakeHumanShare)) {
    figure = dress_makehuman(split, random);
  } else {
    figure = pick(avatars_, split, random);
    if (figure.mesh.colors.empty()) paint_outfit(figure, random);
    drape(figure, random);
    close_openings(figure);
  }
  if (random.chance(kSkirtShare)) {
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
  // A pair often dances or plays together, and now and then one person does a partner's part alone.
  constexpr float kPairDuetShare = 0.35f, kSoloDuetShare = 0.12f;
  constexpr float kCapturedShare = 0.75f;    // The other solo motions are game animations.
  constexpr float kStoredPropShare = 0.45f;  // The other props are made up.

  if (options.people < 1 || options.people > 2) {
    throw Error("{} people were asked for; expected 1 or 2", options.people);
  }
  const bool is_pair = options.people == 2;
  const std::array<Motion, 2>* duet = nullptr;
  if (random.chance(is_pair ? kPairDuetShare : kSoloDuetShare)) duet = &pick(duets_, options.split, random);
  const int first_part = random.below(2);
  const float apart_m = is_pair ? random.uniform(0.5f, 1.2f) : 0;

  const auto actors = std::make_shared<std::vector<Actor>>(options.people);
  for (int i = 0; i < options.people; ++i) {
    Actor& actor = (*actors)[i];
    actor.figure = dress(options.split, random);
    if (duet != nullptr) {
      actor.motion = &(*duet)[(first_part + i) % 2];
    } else {
      const std::vector<Motion>& solos = random.chance(kCapturedShare) ? captured_ : animated_;
      actor.motion = &pick(solos, options.split, random);
    }
    actor.start_s = random.uniform(0, actor.motion->duration_s());
    actor.draw_joint_offsets(random);
    actor.stand_at(Vec3((float(i) - 0.5f) * apart_m, 0, 0), random);
  }
  if (duet != nullptr && is_pair) {
    // Partners were captured together, so they share one clock and one floor.
    Actor& partner = actors->back();
    partner.start_s = actors->front().start_s;
    partner.world_from_motion = actors->front().world_from_motion;
  }

  Mesh furniture;
  if (options.props) {
    Mesh thing = random.chance(kStoredPropShare) ? random.pick(props_) : make_prop(random);
    if (thing.colors.empty()) paint_fabric(thing, random);
    if (is_furniture(thing)) {
      furniture = place_furniture(std::move(thing), random);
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
