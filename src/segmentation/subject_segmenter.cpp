#include "segmentation/subject_segmenter.hpp"

#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/nn/weights.hpp>

#include "depth/occlusion.hpp"
#include "segmentation/masks.hpp"

namespace vrecon {

void validate(const SubjectOptions& options, const Rig& rig) {
  constexpr float kLongestDiagonalM = 12;
  check_settings(options.selection);
  const std::optional<Box>& bounds_m = options.bounds_m;
  if (bounds_m && !(bounds_m->sizes().minCoeff() > 0 && bounds_m->diagonal().norm() <= kLongestDiagonalM)) {
    throw Error(
        "the bounds are no box, or too large; expected the low corner and then the high one, in metres, at most {:g} m "
        "apart",
        kLongestDiagonalM);
  }
  for (std::size_t c = 0; c < rig.cameras.size() && !options.empty_room.empty(); ++c) {
    const Lens& lens = rig.cameras[c].depth;
    if (options.empty_room.size() != rig.cameras.size() || options.empty_room[c].width != lens.width ||
        options.empty_room[c].height != lens.height) {
      throw Error("{}: the empty room has no depth image of {} x {} for this camera", rig.cameras[c].name, lens.width,
                  lens.height);
    }
  }
}

SubjectSegmenter::SubjectSegmenter(const Rig& rig, std::span<const FrameSet> frames, const SubjectOptions& options)
    : rig_(rig),
      keep_(options.keep),
      selection_(options.selection),
      network_(load_weights(kPersonNetFile, options.weights_folder)),
      volume_(rig, up_direction(rig), options.bounds_m) {
  const std::int64_t cameras = std::ssize(rig.cameras);
  const std::vector<std::vector<RoomPlane>> planes = find_room_planes(frames, rig, options.empty_room);
  floor_ = find_world_floor(rig, planes);
  std::vector<std::optional<BackgroundModel>> models(cameras);
  parallel_for(cameras, [&](std::int64_t c) {
    models[c].emplace(rig.cameras[c], floor_ ? Vec3(floor_->normal()) : up_direction(rig), planes[c], floor_,
                      options.empty_room.empty() ? Image<std::uint16_t>() : options.empty_room[c]);
  });
  for (std::optional<BackgroundModel>& model : models) {
    if (model) backgrounds_.push_back(*std::move(model));
  }

  std::vector<std::vector<MarkedView>> marked(frames.size());
  parallel_for(std::ssize(frames), [&](std::int64_t f) { marked[f] = mark(frames[f]); });
  parallel_for(cameras, [&](std::int64_t c) {
    std::vector<const MarkedView*> views;
    for (const std::vector<MarkedView>& frame : marked) {
      if (!frame[c].depth_m.empty()) views.push_back(&frame[c]);
    }
    backgrounds_[c].learn_motion(views);
  });

  // The rest can be learnt only once the subjects in these frames are known.
  std::vector<FoundSubjects> found(frames.size());
  parallel_for(std::ssize(frames), [&](std::int64_t f) {
    found[f] = draw_masks(frames[f], SurfaceGraph(rig_, backgrounds_, marked[f], volume_, floor_));
  });
  expects_people_ = std::ranges::any_of(found, &FoundSubjects::has_performer);
  parallel_for(cameras, [&](std::int64_t c) {
    for (std::size_t f = 0; f < found.size(); ++f) {
      const View& view = found[f].frame.views[c];
      backgrounds_[c].learn_returns(view.depth, view.mask);
      if (found[f].has_performer) backgrounds_[c].learn_people(marked[f][c], view.mask);
    }
  });
}

std::vector<MarkedView> SubjectSegmenter::mark(const FrameSet& frame) const {
  std::vector<MarkedView> marked(frame.views.size());
  parallel_for(std::ssize(marked), [&](std::int64_t c) {
    if (frame.views[c].depth.empty()) return;
    LevelView view = backgrounds_[c].leveller().level(frame.views[c].depth, rig_.cameras[c].depth_unit_m);
    marked[c].log_odds =
        keep_ == Keep::kAll ? Image<float>(view.depth_m.width, view.depth_m.height) : network_.infer(view).log_odds;
    marked[c].depth_m = std::move(view.depth_m);
  });
  return marked;
}

Selection SubjectSegmenter::select(const SurfaceGraph& graph) const {
  if (keep_ == Keep::kAll) return select_all(graph, volume_, selection_);
  Selection selection = select_people(graph, volume_, selection_);
  if (!expects_people_ && !selection.has_performer) select_middle_thing(graph, volume_, selection);
  return selection;
}

bool SubjectSegmenter::has_performer(const FrameSet& frame) const {
  return select(SurfaceGraph(rig_, backgrounds_, mark(frame), volume_, floor_)).has_performer;
}

FoundSubjects SubjectSegmenter::draw_masks(const FrameSet& frame, const SurfaceGraph& graph) const {
  const Selection selection = select(graph);
  FrameSet masked = without_photos(frame);
  parallel_for(std::ssize(frame.views), [&](std::int64_t c) {
    View& view = masked.views[c];
    if (!view.depth.empty() && view.mask.empty())
      view.mask =
          draw_mask(view.depth, rig_.cameras[c], backgrounds_[c], volume_, graph, graph.patches_of(c), selection);
  });
  return {std::move(masked), selection.has_performer};
}

FoundSubjects SubjectSegmenter::find_subjects(const FrameSet& frame) const {
  FoundSubjects found = draw_masks(frame, SurfaceGraph(rig_, backgrounds_, mark(frame), volume_, floor_));
  FrameSet& masked = found.frame;
  const std::int64_t cameras = std::ssize(frame.views);
  std::vector<std::vector<Vec3>> points_m(cameras);
  parallel_for(cameras > 1 ? cameras : 0,
               [&](std::int64_t c) { points_m[c] = solid_points(masked.views[c], rig_.cameras[c], 1); });
  parallel_for(cameras, [&](std::int64_t c) {
    if (frame.views[c].depth.empty() || !frame.views[c].mask.empty()) return;
    std::vector<Vec3> elsewhere_m;
    for (std::int64_t other = 0; other < cameras; ++other) {
      if (other != c) elsewhere_m.insert(elsewhere_m.end(), points_m[other].begin(), points_m[other].end());
    }
    add_holes_to_mask(masked.views[c], frame.views[c].color, rig_.cameras[c], backgrounds_[c], elsewhere_m);
  });
  return found;
}

}  // namespace vrecon
