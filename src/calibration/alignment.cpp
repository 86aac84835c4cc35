#include "calibration/alignment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <ranges>

#include "core/disjoint_sets.hpp"
#include "core/statistics.hpp"

namespace vrecon {
namespace {

// A view says something about its pose if the subject covers this share of its image: about two hands at 2 m.
// It is counted in pixels, since a wrong depth unit makes the subject seem small.
constexpr float kLeastImageShare = 0.004f;

// Two views' surfaces that are further apart than this are taken for different parts of the subject.
constexpr float kLargestGapM = 0.1f;

// People are nearly symmetric, so mirrored views of one can still overlap. They are called mirrored if they disagree
// by more than sensor noise explains, and flipping them back leaves only this share of the disagreement.
constexpr float kSuspiciousDisagreementM = 0.005f, kShareLeftByUnmirroring = 0.4f;

/// The mean depth of 3 x 3 pixels; 0 at an edge or a hole.
float steady_depth_m(const DepthMap& map, int x, int y) {
  if (!map.depth_m.contains(x - 1, y - 1) || !map.depth_m.contains(x + 1, y + 1)) return 0;
  float sum = 0;
  for (int i = 0; i < 9; ++i) {
    const float z = map.depth_m(x + i % 3 - 1, y + i / 3 - 1);
    if (z == 0 || std::abs(z - map.depth_m(x, y)) > 0.01f + 4 * map.pixel_m) return 0;
    sum += z;
  }
  return sum / 9;
}

/// A view, with a pose and a depth scale that can be tried out.
struct Witness {
  struct Patch {
    Vec3 point_m, normal;  ///< In the camera's frame. The normal is 0 at an edge.
  };
  const DepthMap* map;
  std::vector<Patch> patches;
  Crop crop;
  float scale = 1;
  float image_share = 0;

  Witness(const DepthMap& source, const Pose& world_from_camera) : map(&source), crop(source.crop) {
    place(world_from_camera);
    const auto point = [&](int x, int y) {
      return Vec3(steady_depth_m(source, x, y) * crop.viewpoint.lens.ray(float(x), float(y)));
    };
    const auto measured = float(std::ranges::count_if(source.depth_m.pixels, [](float z) { return z > 0; }));
    image_share = measured / (crop.last_px - crop.first_px).prod();
    const int step = 1 + int(std::sqrt(measured / 1200));
    for (int y = 0; y < source.depth_m.height; y += step) {
      for (int x = 0; x < source.depth_m.width; x += step) {
        if (source.depth_m(x, y) == 0) continue;
        const Vec3 here = point(x, y), right = point(x + 3, y), below = point(x, y + 3);
        if (here.z() > 0 && right.z() > 0 && below.z() > 0) {
          patches.push_back({here, (below - here).cross(right - here).normalized()});
        } else {
          patches.push_back({source.depth_m(x, y) * crop.viewpoint.lens.ray(float(x), float(y)), Vec3::Zero()});
        }
      }
    }
  }

  void place(const Pose& world_from_camera) {
    crop.viewpoint.rotation = world_from_camera.linear().transpose();
    crop.viewpoint.center_m = world_from_camera.translation();
  }
  Vec3 to_world(const Vec3& direction) const { return crop.viewpoint.rotation.transpose() * direction; }
  Vec3 world_m(const Patch& patch) const { return crop.viewpoint.center_m + to_world(scale * patch.point_m); }
};

/// The shares of one view's surface that another camera leaves room for, and that it saw as empty space.
struct Verdict {
  float allowed = 0, denied = 0;

  Verdict(const Witness& view, const Witness& judge) {
    for (const Witness::Patch& patch : view.patches) {
      const Vec3 seen = judge.crop.locate(view.world_m(patch));
      if (seen.z() == 0) continue;
      const float free_m = judge.scale * judge.map->free_m(round_int(seen.x()), round_int(seen.y()));
      (seen.z() < free_m - 0.05f ? denied : allowed) += 1 / float(view.patches.size());
    }
  }
};

bool fit(const Witness& a, const Witness& b) {
  const Verdict on_a(a, b), on_b(b, a);
  const auto stands = [](const Verdict& verdict) { return verdict.denied <= 0.6f * verdict.allowed + 0.02f; };
  return stands(on_a) && stands(on_b) && std::min(on_a.allowed, on_b.allowed) > 0.05f;
}

/// The first view that is not joined, through views that fit each other, to the largest such group.
std::optional<int> odd_one_out(const std::vector<Witness>& views) {
  const int count = int(views.size());
  DisjointSets groups(count);
  for (int a = 0; a < count; ++a) {
    for (int b = 0; b < a; ++b) {
      if (groups.find(a) != groups.find(b) && fit(views[a], views[b])) groups.join(a, b);
    }
  }
  std::vector<int> sizes(count);
  for (int v = 0; v < count; ++v) ++sizes[groups.find(v)];
  const auto largest = std::ranges::max_element(sizes) - sizes.begin();
  for (int v = 0; v < count; ++v) {
    if (groups.find(v) != largest) return v;
  }
  return std::nullopt;
}

std::optional<float> disagreement_m(const Witness& view, const std::vector<Witness>& all) {
  std::vector<float> gaps_m;
  for (const Witness& other : all) {
    if (&other == &view) continue;
    for (const Witness::Patch& patch : view.patches) {
      const Vec3 point_m = view.world_m(patch), normal = view.to_world(patch.normal), seen = other.crop.locate(point_m);
      if (seen.z() == 0 || normal.dot((other.crop.viewpoint.center_m - point_m).normalized()) < 0.3f) continue;
      const int x = round_int(seen.x()), y = round_int(seen.y());
      const float z = other.scale * steady_depth_m(*other.map, x, y);
      if (z == 0 || std::abs(z - seen.z()) > kLargestGapM) continue;
      gaps_m.push_back(std::abs(normal.dot(other.crop.viewpoint.unproject(float(x), float(y), z) - point_m)));
    }
  }
  if (gaps_m.size() < 20) return std::nullopt;
  return quantile(gaps_m, 0.5f);
}

/// The mean of the views' disagreements. A view that overlaps no other counts as disagreeing as much as a view can.
float mean_disagreement_m(const std::vector<Witness>& views) {
  float sum_m = 0;
  for (const Witness& view : views) sum_m += disagreement_m(view, views).value_or(kLargestGapM);
  return sum_m / float(views.size());
}

/// A common mistake in a rig, and how to undo it.
struct Repair {
  std::string words;  ///< They complete "The views would fit if its ...".
  std::function<void(Witness&, const Camera&)> apply;
};

Repair unmirroring() {
  return {
      "images were flipped left to right: they look mirrored, as the Kinect for Windows SDK and OpenNI deliver them",
      [](Witness& view, const Camera&) { view.crop.viewpoint.rotation.row(0) *= -1; }};
}

std::vector<Repair> repairs() {
  std::vector<Repair> all = {
      {"world_from_depth were inverted: it looks like depth_from_world",
       [](Witness& view, const Camera& camera) { view.place(camera.world_from_depth.inverse()); }},
      {"rotation in world_from_depth were transposed",
       [](Witness& view, const Camera&) { view.crop.viewpoint.rotation.transposeInPlace(); }},
      {"world_from_depth had its y and z axes negated: it looks like OpenGL's convention, not x right, y down, z "
       "forward",
       [](Witness& view, const Camera&) { view.crop.viewpoint.rotation.bottomRows<2>() *= -1; }},
      unmirroring(),
      {"world_from_depth had its x and y axes negated: expected x right, y down, z forward",
       [](Witness& view, const Camera&) { view.crop.viewpoint.rotation.topRows<2>() *= -1; }},
      {"images were flipped top to bottom: they look mirrored, as OpenGL reads them back",
       [](Witness& view, const Camera&) { view.crop.viewpoint.rotation.row(1) *= -1; }}};
  for (const float factor : {0.1f, 0.125f, 0.2f, 0.25f, 0.5f, 2.0f, 4.0f, 5.0f, 8.0f, 10.0f}) {
    all.push_back({fmt::format("depth_unit_m were multiplied by {:g}", factor),
                   [factor](Witness& view, const Camera&) { view.scale = factor; }});
  }
  return all;
}

/// The views after `repair` is applied to the one numbered `only`, or to all.
std::vector<Witness> repaired(std::vector<Witness> views, const Repair& repair, const Rig& rig,
                              std::optional<int> only = std::nullopt) {
  for (int v = 0; v < std::ssize(views); ++v) {
    if (v == only.value_or(v)) repair.apply(views[v], rig.cameras[views[v].map->camera]);
  }
  return views;
}

bool look_mirrored(const std::vector<Witness>& views, const Rig& rig) {
  const float as_given_m = mean_disagreement_m(views);
  if (as_given_m < kSuspiciousDisagreementM) return false;
  const auto is_mended = [&](std::optional<int> only) {
    return mean_disagreement_m(repaired(views, unmirroring(), rig, only)) < kShareLeftByUnmirroring * as_given_m;
  };
  return is_mended(std::nullopt) || std::ranges::any_of(std::views::iota(0, int(views.size())), is_mended);
}

/// Says which view does not fit, and which repair makes all views agree best.
std::string explain(const std::vector<Witness>& views, int odd, const Rig& rig) {
  const auto camera_of = [&](int v) -> const Camera& { return rig.cameras[views[v].map->camera]; };
  const auto describe = [&](int v) {
    return fmt::format("{}: what it sees, {:.2f} m away, is not where the other cameras see the subject",
                       camera_of(v).name, views[v].map->median_m);
  };

  // Repairs are listed with the likeliest first, so a later one must do clearly better to be named instead.
  constexpr float kClearlyBetter = 0.7f;
  std::optional<std::string> best;
  float best_m = 0;
  const auto consider = [&](const std::vector<Witness>& candidate, const std::string& message) {
    if (odd_one_out(candidate)) return;
    const float candidate_m = mean_disagreement_m(candidate);
    if (best && candidate_m >= kClearlyBetter * best_m) return;
    best = message;
    best_m = candidate_m;
  };
  for (const Repair& repair : repairs()) {
    for (int v = 0; v < std::ssize(views); ++v) {
      consider(repaired(views, repair, rig, v),
               fmt::format("{}. The views would fit if its {}", describe(v), repair.words));
    }
    consider(repaired(views, repair, rig),
             fmt::format("{}. The views would fit if, for every camera, {}", describe(odd), repair.words));
  }
  if (best) return *best;

  const Lens& lens = camera_of(odd).depth;
  return fmt::format(
      "{}; expected views that overlap. Check its world_from_depth, its depth_unit_m ({:g}), that the folder holds "
      "this "
      "camera's images, and that fx {:g}, cx {:g} and cy {:g} are for {} x {} pixels",
      describe(odd), camera_of(odd).depth_unit_m, lens.fx, lens.cx, lens.cy, lens.width, lens.height);
}

}  // namespace

Alignment check_alignment(std::span<const DepthMap> maps, const Rig& rig) {
  Alignment alignment;
  std::vector<Witness> views;
  for (const DepthMap& map : maps) views.emplace_back(map, rig.cameras[map.camera].world_from_depth);
  for (const Witness& view : views) alignment.disagreement_m.push_back(disagreement_m(view, views));
  std::erase_if(views, [](const Witness& view) { return view.image_share < kLeastImageShare; });
  if (views.size() < 2) return alignment;
  for (const Witness& view : views) alignment.compared.push_back(view.map->camera);
  if (const std::optional<int> odd = odd_one_out(views)) {
    alignment.misfit = explain(views, *odd, rig);
  } else if (look_mirrored(views, rig)) {
    alignment.misfit = explain(views, 0, rig);
  }
  return alignment;
}

}  // namespace vrecon
