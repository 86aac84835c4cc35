#include "depth/occlusion.hpp"
#include "segmentation/subject_segmenter.hpp"
#include "support/rooms.hpp"

namespace vrecon::test {
namespace {

/// Counts of measured pixels over all cameras.
struct MaskErrors {
  int own = 0;              ///< On the shape.
  int lost = 0;             ///< On the shape, clear of the floor, and not in the mask.
  int lost_above_feet = 0;  ///< Those of them that are 3 cm or more above the floor.
  int stray = 0;            ///< On something else, and in the mask.
};

MaskErrors count_mask_errors(const FrameSet& frame, const Rig& rig, const Shape& shape) {
  MaskErrors errors;
  for (std::size_t c = 0; c < frame.views.size(); ++c) {
    const View& view = frame.views[c];
    const Viewpoint viewpoint = rig.cameras[c].depth_viewpoint();
    for (int y = 0; y < view.depth.height; ++y) {
      for (int x = 0; x < view.depth.width; ++x) {
        if (view.depth(x, y) == 0) continue;
        const Vec3 point_m =
            viewpoint.unproject(float(x), float(y), rig.cameras[c].depth_unit_m * float(view.depth(x, y)));
        const float off_m = distance_m(shape, point_m);
        errors.own += int(off_m < 0.003f);
        if (off_m < 0.003f && point_m.y() > kFloorM + 0.01f && view.mask(x, y) == 0) {
          ++errors.lost;
          errors.lost_above_feet += int(point_m.y() > kFloorM + 0.03f);
        }
        errors.stray += int(off_m > 0.01f && view.mask(x, y) != 0);
      }
    }
  }
  return errors;
}

}  // namespace

TEST_CASE("Keeping all keeps whatever is not floor, unless the empty room or bounds rule it out") {
  enum Help : std::uint8_t { kNone, kEmptyRoom, kBounds };
  const Help help = GENERATE(kNone, kEmptyRoom, kBounds);
  const Rig rig = raised_ring(3);
  Shape kept = performer(0);
  const std::vector frames = {record_room(kept, rig), record_room(performer(1), rig), record_room(performer(2), rig)};
  SubjectOptions options{.keep = Keep::kAll};
  if (help == kNone) kept.push_back(stool()[0]);
  if (help == kEmptyRoom) options.empty_room = steady_depth(rig, std::array{record_room({}, rig)});
  if (help == kBounds) options.bounds_m = Box(Vec3(-0.4f, -1, -0.3f), Vec3(0.4f, 1, 0.3f));

  const SubjectSegmenter segmenter(rig, frames, options);
  CHECK(std::abs(segmenter.floor().value_or(Plane(Vec3::UnitY(), 0)).offset() + kFloorM) < 0.002f);
  const MaskErrors errors = count_mask_errors(segmenter.find_subjects(frames[0]).frame, rig, kept);
  CHECK(errors.own > 10000);
  CHECK(errors.lost_above_feet < errors.own / 500);
  CHECK(errors.lost < errors.own / 150);  // Where a foot curves into the floor, a few pixels go with the floor.
  CHECK(errors.stray == 0);
}

TEST_CASE("What furniture hides from one camera is unknown to it, and a clear view is left alone") {
  const Rig rig = raised_ring(3);
  const FrameSet clear = record(mesh_of(performer(0)), rig, 0.001f);
  CHECK(!mark_occlusions(clear, rig));

  // The masks are given, and leave out the stool and what it hides.
  FrameSet frame = record_room(performer(0), rig);
  for (std::size_t c = 0; c < frame.views.size(); ++c) {
    View& view = frame.views[c];
    view.mask = clear.views[c].mask;
    for (std::size_t i = 0; i < view.mask.pixels.size(); ++i) {
      const int nearer = clear.views[c].depth.pixels[i] - view.depth.pixels[i];
      if (rig.cameras[c].depth_unit_m * float(nearer) > 0.02f) view.mask.pixels[i] = 0;
    }
  }
  const Vec3 leg = rig.cameras[0].depth_viewpoint().project({0.02f, kFloorM + 0.1f, 0});
  const int x = int(leg.x()), y = int(leg.y());
  REQUIRE(frame.views[0].mask(x, y) == 0);
  const View marked = mark_occlusions(frame, rig).value_or(frame).views[0];
  REQUIRE(marked.mask(x, y) != 0);
  CHECK(marked.depth(x, y) == 0);
  CHECK(marked.hidden(x, y) != 0);
}

TEST_CASE("A dark hole in the depth joins the subject, and the unmeasured room around it does not") {
  const Rig rig = ring(1);
  FrameSet frame = record(mesh_of({ball(Vec3::Zero(), 0.13f)}), rig);
  View& view = frame.views[0];
  const Image<std::uint8_t> whole = std::exchange(view.mask, {});
  const int downward = GENERATE(-1, 1);  // The hole is on top, or below where the subject first meets the room.
  for (std::size_t i = 0; i < whole.pixels.size(); ++i) {
    const bool is_hair = whole.pixels[i] != 0 && downward * (int(i) / whole.width - whole.height / 2) > 10;
    view.color.pixels[i].fill(is_hair ? 40 : 150);
    if (is_hair) view.depth.pixels[i] = 0;
  }
  const Image<std::uint8_t> mask = SubjectSegmenter(rig, {&frame, 1}).find_subjects(frame).frame.views[0].mask;
  CHECK(std::abs(std::ranges::count(mask.pixels, 0) - std::ranges::count(whole.pixels, 0)) < 60);
}

}  // namespace vrecon::test
