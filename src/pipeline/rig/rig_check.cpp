#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/io/rig_jobs.hpp>

#include "calibration/alignment.hpp"
#include "depth/occlusion.hpp"
#include "depth/plausibility.hpp"
#include "pipeline/rig/rig_picture.hpp"
#include "sensor/survey.hpp"

namespace vrecon {
namespace {

/// The picture and the search for mistakes in the rig use this many frames.
constexpr int kFirstFrames = 5;

/// The search for cameras that move or fall out of step starts from this many.
constexpr int kTimelineFrames = 16;

/// Returns each camera's disagreement under the poses as they are given, in the stretch of the capture where it is
/// worst.
std::vector<std::optional<float>> worst_disagreements_m(const Rig& rig, const RigTimeline& timeline,
                                                        CaptureScans& scans) {
  std::vector<std::optional<float>> worst_m(rig.cameras.size());
  const std::vector<int> as_numbered(rig.cameras.size());
  for (const RigEpoch& epoch : timeline.epochs) {
    std::vector<Moment> moments;
    moments.reserve(epoch.samples.size());
    for (const std::int64_t index : epoch.samples) moments.push_back(scans.at(index, as_numbered));
    const std::vector<Agreement> agreements = measure_each(moments, poses_of(rig));
    for (std::size_t c = 0; c < worst_m.size(); ++c) worst_m[c] = std::max(worst_m[c], agreements[c].gap_m);
  }
  return worst_m;
}

}  // namespace

RigCheck check_rig(FrameSource& source) {
  Rig rig = source.rig();
  const std::vector<FrameSet> frames = sample_frames(source, kFirstFrames);
  std::vector<std::int64_t> first_numbers;
  for (const FrameSet& frame : frames) {
    validate(frame, rig);
    first_numbers.push_back(frame.number);
    for (std::size_t c = 0; c < frame.views.size(); ++c) {
      if (const auto message = implausible_depth(frame.views[c], rig.cameras[c])) throw Error("{}", *message);
    }
  }
  ensure_up(rig, frames);
  const FrameStore* store = source.store();
  const SubjectSegmenter segmenter(rig, frames);
  const std::span<const std::int64_t> numbers = store != nullptr ? store->index().all_numbers : first_numbers;
  const auto maps_of = [&](std::int64_t number) {
    const auto known = std::ranges::find(frames, number, &FrameSet::number);
    std::optional<FrameSet> frame;
    if (known != frames.end()) {
      frame = *known;
    } else if (store != nullptr) {
      frame = store->try_read(number, /*with_color=*/false);
    }
    if (frame && lacks_masks(*frame)) frame = segmenter.find_subjects(*frame).frame;
    return frame ? prepare_with_occlusions(*frame, rig) : std::vector<DepthMap>();
  };
  CaptureScans scans(numbers, rig.cameras.size(), [&](std::int64_t number) { return scan_maps(maps_of(number)); });
  const RigTimeline timeline = find_timeline(rig, scans, kTimelineFrames);
  RigCheck check{.disagreement_m = worst_disagreements_m(rig, timeline, scans),
                 .faults = describe(timeline, rig, scans)};

  // A mistake in the rig shows from the capture's beginning on.
  std::vector<std::int64_t> opening = first_numbers;
  if (const std::vector<std::int64_t>& indices = timeline.epochs[0].samples; !indices.empty()) {
    opening.clear();
    for (const std::int64_t i : spread_indices(std::ssize(indices), kFirstFrames))
      opening.push_back(numbers[indices[i]]);
  }
  std::vector<DepthMap> shown;
  std::size_t misfits = 0;
  for (const std::int64_t number : opening) {
    std::vector<DepthMap> maps = maps_of(number);
    const Alignment alignment = check_alignment(maps, rig);
    if (alignment.misfit && 2 * ++misfits > opening.size()) check.misfit = alignment.misfit;
    if (maps.size() > shown.size()) shown = std::move(maps);
  }
  if (shown.empty())
    throw Error("no camera sees a subject; expected somebody in the middle, and poses that are about right");
  check.picture = draw_rig_picture(rig, shown);
  return check;
}

}  // namespace vrecon
