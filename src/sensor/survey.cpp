#include "sensor/survey.hpp"

#include <algorithm>
#include <ranges>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>

#include "calibration/color_alignment.hpp"
#include "core/digest.hpp"
#include "core/statistics.hpp"
#include "segmentation/masks.hpp"

namespace vrecon {
namespace {

/// The cameras are compared in this many frames: those of the room, the first and the last.
constexpr int kRigFrames = kRoomFrames + 2;

std::int64_t count_subject_pixels(const FrameSet& frame) {
  std::int64_t count = 0;
  for (const View& view : frame.views) count += std::ssize(view.mask.pixels) - std::ranges::count(view.mask.pixels, 0);
  return count;
}

float silhouette_m2(const View& view, const Camera& camera) {
  constexpr float kFarthestInMedians = 1.5f;  // A mask's edge includes some of the wall, whose pixels are far larger.
  std::vector<float> depths_m;
  for (std::size_t i = 0; i < view.mask.pixels.size() && !view.depth.empty(); ++i) {
    if (view.mask.pixels[i] != 0 && view.depth.pixels[i] != 0)
      depths_m.push_back(camera.depth_unit_m * float(view.depth.pixels[i]));
  }
  if (depths_m.empty()) return 0;
  const float farthest_m = kFarthestInMedians * quantile(depths_m, 0.5f);
  double sum_m2 = 0;
  for (const float depth_m : depths_m) sum_m2 += square(std::min(depth_m, farthest_m));
  return float(sum_m2) / (camera.depth.fx * camera.depth.fy);
}

bool shows_something(const View& view) {
  for (std::size_t i = 0; i < view.depth.pixels.size(); ++i) {
    if (view.depth.pixels[i] != 0 && (view.mask.empty() || view.mask.pixels[i] != 0)) return true;
  }
  return false;
}

class Surveyor {
 public:
  Surveyor(std::vector<FrameSet> frames, const FrameStore* store, const Rig& rig, const IntakeOptions& options)
      : store_(store),
        options_(options.subjects),
        correct_rig_(options.refine_poses),
        rig_(rig),
        first_frames_(std::move(frames)) {
    for (const FrameSet& frame : first_frames_) {
      validate(frame, rig);
      first_numbers_.push_back(frame.number);
    }
    std::ranges::sort(first_numbers_);
    numbers_ = store != nullptr ? store->index().all_numbers : first_numbers_;
  }

  SurveyedCapture run() {
    Survey& survey = result_.survey;
    survey.corrections_m.resize(rig_.cameras.size());
    survey.color_corrections_rad.resize(rig_.cameras.size());
    const std::vector<std::uint64_t> digests = digest_first_frames();
    if (!first_frames_.empty()) ensure_up(rig_, first_frames_, options_.weights_folder);
    survey.up = up_direction(rig_);
    if (std::ranges::any_of(first_frames_, lacks_masks)) {
      const bool expects_people = learn_room();
      for (const std::uint64_t digest : digests) outcome_.add(std::array{digest});
      outcome_.add(std::array{int(options_.keep), int(expects_people)});
    } else if (!first_frames_.empty()) {
      refuse_options_for_masks(options_);
    }
    result_.frames.resize(first_frames_.size());
    parallel_for(std::ssize(first_frames_), [&](std::int64_t f) { result_.frames[f] = with_masks(first_frames_[f]); });
    for (const FrameSet& frame : result_.frames) {
      for (std::size_t c = 0; c < frame.views.size(); ++c)
        survey.silhouette_m2 = std::max(survey.silhouette_m2, silhouette_m2(frame.views[c], rig_.cameras[c]));
    }

    result_.rig_states = {{.rig = rig_, .segmenter = segmenter_}};
    if (correct_rig_ && !first_frames_.empty()) correct_rig();
    if (segmenter_) draw_picture();
    survey.outcome = outcome_.add(survey.corrections_m).value();
    return std::move(result_);
  }

 private:
  /// Returns a digest of each of the first frames, and notes those that tell this capture from others.
  std::vector<std::uint64_t> digest_first_frames() {
    std::vector<std::uint64_t> digests;
    for (const FrameSet& frame : first_frames_) {
      Digest digest;
      for (const View& view : frame.views) digest.add(view.depth.pixels).add(view.mask.pixels);
      digests.push_back(digest.value());
    }
    for (std::size_t f = 0; f < digests.size(); ++f) {
      if (std::ranges::any_of(first_frames_[f].views, shows_something) && std::ranges::count(digests, digests[f]) == 1)
        result_.survey.frames[first_frames_[f].number] = digests[f];
    }
    return digests;
  }

  std::optional<FrameSet> read_stored(std::int64_t number, bool with_color) const {
    return store_ != nullptr ? store_->try_read(number, with_color) : std::nullopt;
  }

  std::optional<FrameSet> read(std::int64_t number, bool with_color) const {
    const auto known = std::ranges::find(first_frames_, number, &FrameSet::number);
    return known != first_frames_.end() ? std::optional(*known) : read_stored(number, with_color);
  }

  FrameSet with_masks(const FrameSet& frame) const {
    return segmenter_ && lacks_masks(frame) ? segmenter_->find_subjects(frame).frame : without_photos(frame);
  }

  /// Returns the frame with masks, without the work of finding them again in one of the first frames.
  std::optional<FrameSet> read_with_masks(std::int64_t number) const {
    const auto known = std::ranges::find(result_.frames, number, &FrameSet::number);
    if (known != result_.frames.end()) return *known;
    const std::optional<FrameSet> frame = read_stored(number, false);
    return frame && (segmenter_ || !lacks_masks(*frame)) ? std::optional(with_masks(*frame)) : std::nullopt;
  }

  /// Returns whether the capture is one of people.
  bool learn_room() {
    constexpr int kMostSearchedFrames = 31;
    SubjectSegmenter& segmenter = segmenter_.emplace(rig_, first_frames_, options_);
    for (const std::int64_t index : spread_indices(std::ssize(numbers_), kMostSearchedFrames)) {
      if (segmenter.expects_people()) break;
      if (std::ranges::binary_search(first_numbers_, numbers_[index])) continue;
      const std::optional<FrameSet> frame = read_stored(numbers_[index], false);
      if (frame && segmenter.has_performer(*frame)) segmenter.expect_people();
    }
    if (!segmenter.expects_people())
      result_.survey.warnings.push_back(
          {WarningCode::kNobodyFound,
           "nobody was found in the capture volume, so the thing in the middle is taken as the subject"});
    return segmenter.expects_people();
  }

  void correct_rig() {
    CaptureScans scans(numbers_, rig_.cameras.size(), [&](std::int64_t number) {
      const std::optional<FrameSet> frame = read_with_masks(number);
      return frame ? scan_frame(*frame, rig_) : Moment();
    });
    RigTimeline timeline = find_timeline(rig_, scans, kRigFrames, [&](std::int64_t number) {
      const std::optional<FrameSet> frame = read(number, false);
      return find_room_planes(frame ? std::span(&*frame, 1) : std::span<const FrameSet>(), rig_);
    });
    result_.survey.corrections_m = timeline.corrections_m;
    correct_color_cameras(timeline.epochs[0].samples);
    if (store_ == nullptr) {
      // The sampled frames of live cameras lie before those to come, so only how the cameras stand last matters.
      timeline.epochs = {
          {.poses = timeline.epochs.back().poses, .frame_shifts = std::vector<int>(rig_.cameras.size())}};
    }
    for (const Warning& fault : describe(timeline, rig_, scans)) {
      result_.survey.warnings.emplace_back(fault).text += "; this is corrected";
      outcome_.add(std::string_view(fault.text));
    }
    adopt(timeline);
  }

  void correct_color_cameras(std::span<const std::int64_t> indices_with_subject) {
    std::vector<std::int64_t> numbers;
    for (const std::int64_t index : indices_with_subject) numbers.push_back(numbers_[index]);
    std::ranges::stable_partition(numbers,
                                  [&](std::int64_t n) { return std::ranges::binary_search(first_numbers_, n); });

    std::vector<OutlineProfiles> outlines(rig_.cameras.size());
    for (const std::int64_t number : numbers | std::views::take(kRoomFrames)) {
      const std::optional<FrameSet> photos = read(number, true), masked = read_with_masks(number);
      if (!photos || !masked) continue;
      parallel_for(std::ssize(outlines), [&](std::int64_t c) {
        DepthMap map;
        const Image<Rgb>& photo = photos->views[c].color;
        if (!photo.empty() && prepare_depth(masked->views[c], rig_.cameras[c], map) == PrepareStatus::kOk)
          outlines[c].add(map, photo, rig_.cameras[c]);
      });
    }
    std::vector<float>& angles_rad = result_.survey.color_corrections_rad;
    parallel_for(std::ssize(outlines),
                 [&](std::int64_t c) { angles_rad[c] = align_color_camera(rig_.cameras[c], outlines[c]); });
    if (std::ranges::max(angles_rad) > 0) outcome_.add(angles_rad);
  }

  void adopt(const RigTimeline& timeline) {
    const bool has_bumps =
        std::ranges::any_of(timeline.epochs, [](const RigEpoch& e) { return e.moved_camera.has_value(); });
    SubjectOptions options = options_;
    result_.rig_states.clear();
    for (const RigEpoch& epoch : timeline.epochs) {
      RigState& state = result_.rig_states.emplace_back(RigState{numbers_[epoch.first_index], rig_, segmenter_});
      for (std::size_t c = 0; c < epoch.poses.size(); ++c) state.rig.cameras[c].world_from_depth = epoch.poses[c];
      result_.survey.view_shifts.push_back({state.first_frame, epoch.frame_shifts});
      if (!state.segmenter) continue;
      state.segmenter->set_poses(state.rig);
      if (!has_bumps) continue;

      // What a camera knew of the room no longer holds once it has moved.
      const std::optional<int> moved = epoch.moved_camera;
      if (moved && !options.empty_room.empty()) options.empty_room[*moved] = {};
      std::vector<FrameSet> frames;
      for (const std::int64_t i : spread_indices(std::ssize(epoch.samples), kRoomFrames)) {
        if (std::optional<FrameSet> frame = read(numbers_[epoch.samples[i]], false))
          frames.push_back(*std::move(frame));
      }
      const bool expects_people = state.segmenter->expects_people();
      state.segmenter.emplace(state.rig, frames, options);
      if (expects_people) state.segmenter->expect_people();
    }
  }

  void draw_picture() {
    const auto fullest = std::ranges::max_element(result_.frames, {}, count_subject_pixels);
    result_.survey.subjects_picture = draw_subjects(*fullest, rig_);
  }

  const FrameStore* store_;
  const SubjectOptions& options_;
  bool correct_rig_;
  Rig rig_;
  std::vector<FrameSet> first_frames_;
  std::vector<std::int64_t> first_numbers_;
  std::span<const std::int64_t> numbers_;  ///< Of all frames that can be looked at.
  std::optional<SubjectSegmenter> segmenter_;
  Digest outcome_;
  SurveyedCapture result_;
};

}  // namespace

SurveyedCapture survey_capture(std::vector<FrameSet> frames, const FrameStore* store, const Rig& rig,
                               const IntakeOptions& options) {
  return Surveyor(std::move(frames), store, rig, options).run();
}

bool lacks_masks(const FrameSet& frame) {
  return std::ranges::any_of(frame.views, [](const View& view) { return !view.depth.empty() && view.mask.empty(); });
}

void refuse_options_for_masks(const SubjectOptions& options) {
  if (options.bounds_m || !options.empty_room.empty())
    throw Error(
        "bounds and an empty room serve to find the subjects, but this capture has masks; expected one or the other");
  if (options.keep != Keep::kPeople)
    throw Error("this capture has masks, which say what to keep; expected no other choice").about("keep");
}

}  // namespace vrecon
