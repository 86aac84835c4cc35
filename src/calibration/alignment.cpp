#include "calibration/alignment.hpp"

#include <fmt/format.h>

#include <functional>

#include "calibration/posed_view.hpp"

namespace vrecon {
namespace {

// A view says something about its pose if the subject covers this share of its image: about two hands at 2 m.
// It is counted in pixels, since a wrong depth unit makes the subject seem small.
constexpr float kMinImageShare = 0.004f;

/// The change that undoes one common mistake in a rig.
struct Repair {
  std::string description;  ///< Completes the sentence "The views would fit if its ...".
  std::function<void(PosedView&, const Camera&)> apply;
};

// A viewpoint's rotation is camera_from_world, so negating one of its rows flips that axis of the camera.

Repair flip_left_to_right() {
  return {
      "images were flipped left to right: they look mirrored, as the Kinect for Windows SDK and OpenNI deliver them",
      [](PosedView& view, const Camera&) { view.crop.viewpoint.rotation.row(0) *= -1; }};
}

/// Lists the repairs, with the likeliest first.
std::vector<Repair> known_repairs() {
  std::vector<Repair> repairs = {
      {"world_from_depth were inverted: it looks like depth_from_world",
       [](PosedView& view, const Camera& camera) { view.set_pose(camera.world_from_depth.inverse()); }},
      {"rotation in world_from_depth were transposed",
       [](PosedView& view, const Camera&) { view.crop.viewpoint.rotation.transposeInPlace(); }},
      {"world_from_depth had its y and z axes negated: it looks like OpenGL's convention, not x right, y down, z "
       "forward",
       [](PosedView& view, const Camera&) { view.crop.viewpoint.rotation.bottomRows<2>() *= -1; }},
      flip_left_to_right(),
      {"world_from_depth had its x and y axes negated: expected x right, y down, z forward",
       [](PosedView& view, const Camera&) { view.crop.viewpoint.rotation.topRows<2>() *= -1; }},
      {"images were flipped top to bottom: they look mirrored, as OpenGL reads them back",
       [](PosedView& view, const Camera&) { view.crop.viewpoint.rotation.row(1) *= -1; }}};
  for (const float factor : {0.1f, 0.125f, 0.2f, 0.25f, 0.5f, 2.0f, 4.0f, 5.0f, 8.0f, 10.0f}) {
    repairs.push_back({fmt::format("depth_unit_m were multiplied by {:g}", factor),
                       [factor](PosedView& view, const Camera&) { view.depth_scale = factor; }});
  }
  return repairs;
}

const Camera& camera_of(const PosedView& view, const Rig& rig) { return rig.cameras[view.map->camera]; }

std::vector<PosedView> with_one_repaired(std::vector<PosedView> views, int v, const Repair& repair, const Rig& rig) {
  repair.apply(views[v], camera_of(views[v], rig));
  return views;
}

std::vector<PosedView> with_all_repaired(std::vector<PosedView> views, const Repair& repair, const Rig& rig) {
  for (PosedView& view : views) repair.apply(view, camera_of(view, rig));
  return views;
}

/// People are nearly symmetric, so mirrored views of one can still be consistent. Returns a message if flipping one
/// view, or all of them, removes most of their disagreement.
std::optional<std::string> find_mirrored(const std::vector<PosedView>& views, const Rig& rig) {
  constexpr float kSensorNoiseM = 0.005f;  // A smaller disagreement needs no explanation.
  constexpr float kEdgeShare = 0.03f;      // Nor does a smaller share in empty space, since outlines are not exact.
  constexpr float kMaxGapLeft = 0.4f, kMaxViolationLeft = 0.25f;

  // The gap between views that share no surface says nothing, and flipping one can make it meet the others by chance.
  const float gap_m = mean_disagreement_m(views), violation = share_in_empty_space(views);
  const bool has_gap = gap_m > kSensorNoiseM && std::ranges::all_of(views, [&](const PosedView& view) {
                         return disagreement_m(view, views).has_value();
                       });
  const auto is_mended = [&](const std::vector<PosedView>& flipped) {
    return (has_gap && mean_disagreement_m(flipped) < std::min(kMaxGapLeft * gap_m, kSensorNoiseM)) ||
           (violation > kEdgeShare &&
            share_in_empty_space(flipped) < std::min(kMaxViolationLeft * violation, kEdgeShare));
  };
  const Repair flip = flip_left_to_right();
  if (is_mended(with_all_repaired(views, flip, rig)))
    return fmt::format("the views disagree. They would fit if, for every camera, {}", flip.description);
  for (int v = 0; v < std::ssize(views); ++v) {
    if (is_mended(with_one_repaired(views, v, flip, rig))) {
      return fmt::format("{}: its view disagrees with the others'. They would fit if its {}",
                         camera_of(views[v], rig).name, flip.description);
    }
  }
  return std::nullopt;
}

/// Writes the message for views of which the one numbered `suspect` does not fit. It names the repair that makes all
/// views agree best, or, if none does, what to check.
std::string explain_misfit(const std::vector<PosedView>& views, int suspect, const Rig& rig) {
  // The likeliest repairs come first, so a later one is named only if it leaves under this share of the disagreement.
  constexpr float kClearlyBetter = 0.7f;

  const auto symptom = [&](int v) {
    return fmt::format("{}: what it sees, {:.2f} m away, is not where the other cameras see the subject",
                       camera_of(views[v], rig).name, views[v].map->median_m);
  };
  std::optional<std::string> best_message;
  float best_disagreement_m = 0;
  const auto consider = [&](const std::vector<PosedView>& repaired, const std::string& message) {
    if (find_inconsistent_view(repaired)) return;
    const float left_m = mean_disagreement_m(repaired);
    if (best_message && left_m >= kClearlyBetter * best_disagreement_m) return;
    best_message = message;
    best_disagreement_m = left_m;
  };
  for (const Repair& repair : known_repairs()) {
    for (int v = 0; v < std::ssize(views); ++v) {
      consider(with_one_repaired(views, v, repair, rig),
               fmt::format("{}. The views would fit if its {}", symptom(v), repair.description));
    }
    consider(with_all_repaired(views, repair, rig),
             fmt::format("{}. The views would fit if, for every camera, {}", symptom(suspect), repair.description));
  }
  if (best_message) return *best_message;

  const Camera& camera = camera_of(views[suspect], rig);
  const Lens& lens = camera.depth;
  return fmt::format(
      "{}; expected views that overlap. Check its world_from_depth, its depth_unit_m ({:g}), that the folder holds "
      "this camera's images, and that fx {:g}, cx {:g} and cy {:g} are for {} x {} pixels",
      symptom(suspect), camera.depth_unit_m, lens.fx, lens.cx, lens.cy, lens.width, lens.height);
}

}  // namespace

Alignment check_alignment(std::span<const DepthMap> maps, const Rig& rig) {
  Alignment alignment;
  std::vector<PosedView> views;
  for (const DepthMap& map : maps) views.emplace_back(map, rig.cameras[map.camera].world_from_depth);
  for (const PosedView& view : views) alignment.disagreement_m.push_back(disagreement_m(view, views));

  std::erase_if(views, [](const PosedView& view) { return view.image_share < kMinImageShare; });
  if (views.size() < 2) return alignment;
  for (const PosedView& view : views) alignment.compared.push_back(view.map->camera);
  if (const std::optional<int> suspect = find_inconsistent_view(views)) {
    alignment.misfit = explain_misfit(views, *suspect, rig);
    alignment.odd_camera = views[*suspect].map->camera;
  } else {
    alignment.misfit = find_mirrored(views, rig);
  }
  return alignment;
}

}  // namespace vrecon
