#include "segmentation/selection.hpp"

#include <algorithm>

namespace vrecon {
namespace {

/// A real floor bulges by up to this much over its plane. Patches below it join nothing together.
constexpr float kSoleM = 0.035f;

/// A patch's evidence is its area times what its log-odds exceed this by. Where PersonNet takes furniture for a person,
/// it is seldom surer.
constexpr float kEvidenceThresholdLogOdds = 1;

/// What PersonNet mistakes is mostly a part of some larger piece of furniture. So the evidence of a component counts
/// for more if it makes up this share of all that it hangs together with.
constexpr float kStandingFreeShare = 0.7f, kStandingFreeWeight = 2;

/// Something that reaches lower than this stands on the floor.
constexpr float kGroundedM = 0.12f;

void select(const Component& component, Selection& selection) {
  for (const int p : component.patches) selection.is_subject[p] = true;
}

bool is_within(const Component& component, float reach_m, std::span<const Box> boxes_m) {
  return std::ranges::any_of(boxes_m,
                             [&](const Box& box_m) { return box_m.exteriorDistance(component.box_m) < reach_m; });
}

/// Returns the components of what is not selected yet, leaving out the floor's bulges.
std::vector<Component> other_things(const SurfaceGraph& graph, const Selection& selection) {
  std::vector<bool> included(graph.patches().size());
  for (std::size_t p = 0; p < included.size(); ++p)
    included[p] = !selection.is_subject[p] && graph.patches()[p].height_m > kSoleM;
  return graph.components(included);
}

/// Returns, for each patch, the area of the one of other_things that it is part of, or 0.
std::vector<float> areas_of_things_m2(const SurfaceGraph& graph, const Selection& selection) {
  std::vector<float> areas_m2(graph.patches().size());
  for (const Component& thing : other_things(graph, selection)) {
    for (const int p : thing.patches) areas_m2[p] = thing.area_m2;
  }
  return areas_m2;
}

std::vector<bool> find_contacts(const SurfaceGraph& graph, const Selection& selection) {
  std::vector<bool> touches(graph.patches().size());
  for (const auto& [a, b] : graph.edges()) {
    if (selection.is_subject[a]) touches[b] = true;
    if (selection.is_subject[b]) touches[a] = true;
  }
  return touches;
}

/// Adds the low patches at the rim of what is selected, which other_things leaves out.
void add_soles(const SurfaceGraph& graph, Selection& selection) {
  const std::vector<bool> touches = find_contacts(graph, selection);
  for (std::size_t p = 0; p < touches.size(); ++p) {
    if (touches[p] && graph.patches()[p].height_m <= kSoleM) selection.is_subject[p] = true;
  }
}

/// Selects the components that PersonNet and motion together speak for, and returns a box around each.
std::vector<Box> select_bodies(const SurfaceGraph& graph, const CaptureVolume& volume, const SelectionOptions& options,
                               Selection& selection) {
  const auto log_odds_of = [&](const SurfacePatch& patch) {
    return patch.log_odds + (patch.has_moved ? options.motion_log_odds : 0);
  };
  std::vector<bool> is_likely(graph.patches().size());
  for (std::size_t p = 0; p < is_likely.size(); ++p) is_likely[p] = log_odds_of(graph.patches()[p]) > 0;
  const std::vector<Component> candidates = graph.components(is_likely);
  const std::vector<float> thing_areas_m2 = areas_of_things_m2(graph, selection);

  std::vector<Box> people_m;
  std::vector<const Component*> limbs;
  for (const Component& candidate : candidates) {
    float evidence_m2 = 0, thing_m2 = 0;
    for (const int p : candidate.patches) {
      const SurfacePatch& patch = graph.patches()[p];
      evidence_m2 += patch.area_m2() * std::max(log_odds_of(patch) - kEvidenceThresholdLogOdds, 0.0f);
      thing_m2 = std::max(thing_m2, thing_areas_m2[p]);
    }
    if (candidate.area_m2 > kStandingFreeShare * thing_m2) evidence_m2 *= kStandingFreeWeight;
    const Vec3 middle_m = candidate.box_m.center();
    if (evidence_m2 < options.least_evidence_m2 * float(std::max(volume.count_cameras_on(middle_m), 1))) {
      if (evidence_m2 > kEvidenceThresholdLogOdds * candidate.area_m2) limbs.push_back(&candidate);
    } else if (volume.contains(middle_m)) {
      select(candidate, selection);
      people_m.push_back(candidate.box_m);
      selection.has_performer = selection.has_performer || volume.encircles(middle_m) || candidate.has_moved();
    }
  }
  for (const Component* limb : limbs) {
    if (limb->area_m2 > options.smallest_thing_m2 && is_within(*limb, options.limb_reach_m, people_m))
      select(*limb, selection);
  }
  return people_m;
}

/// Returns whether a thing hangs in the air near a person, with nothing else near that could hold it up. Then it flies,
/// even if there are too few frames to see it move. One camera alone misses too many supports to tell.
bool floats(const Component& thing, std::span<const Component> things, std::span<const Box> people_m,
            const CaptureVolume& volume, const SelectionOptions& options) {
  constexpr float kClearanceM = 0.25f, kFloatReachM = 0.75f;
  const Vec3 middle_m = thing.box_m.center();
  const auto could_support = [&](const Component& other) {
    return &other != &thing && other.area_m2 > options.smallest_thing_m2 &&
           other.box_m.exteriorDistance(thing.box_m) < kClearanceM;
  };
  return thing.lowest_m > kGroundedM && !thing.is_steady() && is_within(thing, kFloatReachM, people_m) &&
         volume.encircles(middle_m) && volume.count_cameras_on(middle_m) > 1 &&
         std::ranges::none_of(things, could_support);
}

/// Selects what nothing but a person can be holding up, and what flies.
void select_belongings(const SurfaceGraph& graph, const CaptureVolume& volume, std::span<const Box> people_m,
                       const SelectionOptions& options, Selection& selection) {
  constexpr float kLargestShoeM2 = 0.04f, kLargestThrownM = 0.8f;
  constexpr float kSurelyFurnitureLogOdds = -1.5f;  // With a higher mean, what touches a person is a part of them.
  const std::vector<bool> touches = find_contacts(graph, selection);
  const std::vector<Component> things = other_things(graph, selection);
  for (const Component& thing : things) {
    if (thing.area_m2 > options.largest_carried_m2) continue;
    const bool is_held = std::ranges::any_of(thing.patches, [&](int p) { return touches[p]; });
    const bool is_grounded = thing.lowest_m < kGroundedM;
    const float largest_still_m2 = is_grounded ? kLargestShoeM2 : options.largest_held_still_m2;
    const bool may_be_person = thing.mean_log_odds > kSurelyFurnitureLogOdds;
    const bool is_carried = is_held && (thing.has_moved() || may_be_person || thing.area_m2 < largest_still_m2);
    const bool can_be_thrown =
        thing.area_m2 > options.smallest_thing_m2 && thing.box_m.sizes().maxCoeff() < kLargestThrownM;
    const bool moves_nearby = thing.has_moved() && is_within(thing, options.throw_reach_m, people_m);
    if (is_carried || (can_be_thrown && (moves_nearby || floats(thing, things, people_m, volume, options))))
      select(thing, selection);
  }
}

}  // namespace

Selection select_people(const SurfaceGraph& graph, const CaptureVolume& volume, const SelectionOptions& options) {
  Selection selection{std::vector<bool>(graph.patches().size())};
  const std::vector<Box> people_m = select_bodies(graph, volume, options, selection);
  // What the first pass selects may have been the only thing that could have held up another.
  for (int pass = 0; pass < 2 && !people_m.empty(); ++pass)
    select_belongings(graph, volume, people_m, options, selection);
  return selection;
}

void select_middle_thing(const SurfaceGraph& graph, const CaptureVolume& volume, Selection& selection) {
  constexpr float kLeastCentrality = 0.35f, kPartReachM = 0.15f;
  constexpr float kLeastPixels = 30;
  const std::vector<Component> things = other_things(graph, selection);
  std::vector<const Component*> central;
  const Component* best = nullptr;
  float most_pixels = kLeastPixels;
  for (const Component& thing : things) {
    // Pixels are counted, and not area, so that what is near wins over what lies behind it.
    float pixels = 0;
    for (const int p : thing.patches) pixels += volume.centrality(graph.patches()[p].point_m);
    if (pixels < kLeastCentrality * float(thing.patches.size()) || !volume.encircles(thing.box_m.center())) continue;
    central.push_back(&thing);
    if (pixels > most_pixels) {
      best = &thing;
      most_pixels = pixels;
    }
  }
  if (best == nullptr) return;
  // Thin parts, such as a chair's legs, often come apart from the rest.
  for (const Component* thing : central) {
    if (is_within(*thing, kPartReachM, {&best->box_m, 1})) select(*thing, selection);
  }
  add_soles(graph, selection);
}

Selection select_all(const SurfaceGraph& graph, const CaptureVolume& volume, const SelectionOptions& options) {
  Selection selection{std::vector<bool>(graph.patches().size()), true};
  for (const Component& thing : other_things(graph, selection)) {
    if (thing.area_m2 > options.smallest_thing_m2 && volume.contains(thing.box_m.center())) select(thing, selection);
  }
  add_soles(graph, selection);
  return selection;
}

}  // namespace vrecon
