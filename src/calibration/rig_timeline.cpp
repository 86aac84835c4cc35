#include "calibration/rig_timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "calibration/rig_faults.hpp"

namespace vrecon {
namespace {

using FrameIndices = std::vector<std::int64_t>;

/// A change must show in this many frames, where the capture has them, since one frame can fit badly by chance.
constexpr std::size_t kConfirmationFrames = 3;

class TimelineFinder {
 public:
  TimelineFinder(const Rig& rig, CaptureScans& scans, const PlaneFinder& planes_in)
      : rig_(rig), scans_(scans), planes_in_(planes_in) {}

  RigTimeline find(int sample_count) {
    RigEpoch first{.poses = poses_of(rig_), .frame_shifts = std::vector<int>(rig_.cameras.size())};
    const FrameIndices samples = scans_.choose_samples(sample_count);
    const auto fits = [&](std::int64_t index) {
      const std::vector<Moment> moments = moments_of({index}, first);
      return misfit_m(moments, first.poses) < noise_misfit_m(moments);
    };
    first.samples = samples;
    epochs_ = {first};
    if (rig_.cameras.size() < 2 || samples.empty()) return {epochs_, std::vector<float>(rig_.cameras.size())};
    if (!std::ranges::all_of(samples, fits)) {
      // A camera that is out of step has often begun late too, so only frames that all cameras have are compared.
      FrameIndices opening;
      for (const std::int64_t index : samples) {
        if (opening.size() < kConfirmationFrames && scans_.at(index, first.frame_shifts).size() == rig_.cameras.size())
          opening.push_back(index);
      }
      while (const std::optional<std::vector<int>> shifts = find_better_shifts(opening, epochs_[0], true))
        epochs_[0].frame_shifts = *shifts;
      split_into_epochs(samples);
      for (std::size_t e = 0; e < epochs_.size(); ++e)
        add_samples(epochs_[e], e + 1 < epochs_.size() ? epochs_[e + 1].first_index : scans_.size());
    }
    return refine_epochs();
  }

 private:
  std::vector<Moment> moments_of(const FrameIndices& indices, const RigEpoch& epoch) {
    std::vector<Moment> moments;
    for (const std::int64_t index : indices) moments.push_back(scans_.at(index, epoch.frame_shifts));
    return moments;
  }

  float misfit_at(const FrameIndices& indices, const RigEpoch& epoch) {
    return misfit_m(moments_of(indices, epoch), epoch.poses);
  }

  /// Returns the shifts with one camera's changed, if that makes these frames fit clearly better. With `refit`, each
  /// frame is judged with the poses that suit it best, so that a wrong pose or a bump is not taken for bad timing.
  std::optional<std::vector<int>> find_better_shifts(const FrameIndices& indices, const RigEpoch& epoch, bool refit) {
    constexpr float kClearlyBetter = 0.75f;
    constexpr float kSaturatedM = 0.006f;  // Beyond this misfit, one frame nearer may look no better.
    constexpr int kBlindSteps = 3, kLargestShift = 15;
    const auto misfit_with = [&](const std::vector<int>& shifts) -> std::optional<float> {
      RigEpoch trial = epoch;
      trial.frame_shifts = shifts;
      std::vector<Moment> moments = moments_of(indices, trial);
      std::erase_if(moments, [&](const Moment& moment) { return moment.size() < rig_.cameras.size(); });
      if (moments.size() < std::clamp<std::size_t>(indices.size(), 1, 2)) return std::nullopt;
      float sum_m = 0;
      for (const Moment& moment : moments)
        sum_m += misfit_m({&moment, 1}, refit ? fit_roughly({&moment, 1}, epoch.poses) : epoch.poses);
      return sum_m / float(moments.size());
    };
    const float present_m = misfit_with(epoch.frame_shifts).value_or(0);
    if (present_m <= noise_misfit_m(moments_of(indices, epoch))) return std::nullopt;

    std::optional<std::vector<int>> best;
    float best_m = kClearlyBetter * present_m;
    // Of two cameras it is the second that is called out of step, since either would do.
    for (std::size_t camera = rig_.cameras.size() == 2 ? 1 : 0; camera < rig_.cameras.size(); ++camera) {
      for (const int direction : {-1, 1}) {
        std::vector<int> shifts = epoch.frame_shifts;
        float last_m = present_m;
        for (int step = 1; std::abs(shifts[camera] += direction) <= kLargestShift; ++step) {
          const std::optional<float> trial_m = misfit_with(shifts);
          if (!trial_m || (*trial_m >= last_m && (step >= kBlindSteps || present_m < kSaturatedM))) break;
          last_m = *trial_m;
          if (*trial_m >= best_m) continue;
          best = shifts;
          best_m = *trial_m;
        }
      }
    }
    return best;
  }

  /// Goes through the samples in order, and opens a new epoch wherever a change explains why one no longer fits.
  void split_into_epochs(const FrameIndices& samples) {
    epochs_[0].samples.clear();
    for (const std::int64_t index : samples) {
      while (!epochs_.back().samples.empty() && epochs_.back().samples.back() < index) {
        std::optional<RigEpoch> next = find_next_epoch(epochs_.back(), index);
        if (!next) break;
        epochs_.push_back(*std::move(next));
      }
      RigEpoch& epoch = epochs_.back();
      if (std::ranges::count(epoch.samples, index) == 0) epoch.samples.push_back(index);
      std::ranges::sort(epoch.samples);
      if (epochs_.size() == 1 && epoch.samples.size() <= kConfirmationFrames)
        epoch.poses = fit_roughly(moments_of(epoch.samples, epoch), poses_of(rig_));
    }
  }

  /// Returns the epoch in which these frames would fit again: one in which a camera has slipped in time, or has moved.
  std::optional<RigEpoch> explain(const FrameIndices& indices, const RigEpoch& epoch, float usual_m,
                                  const Moment& before) {
    RigEpoch next{.poses = epoch.poses, .frame_shifts = epoch.frame_shifts, .samples = indices};
    if (const std::optional<std::vector<int>> shifts = find_better_shifts(indices, epoch, false)) {
      next.frame_shifts = *shifts;
      if (!is_unusual(misfit_at(indices, next), usual_m)) return next;
      next.frame_shifts = epoch.frame_shifts;
    }
    const std::optional<Bump> bump = find_bump(moments_of(indices, epoch), epoch.poses, usual_m, before);
    if (!bump) return std::nullopt;
    next.poses = bump->poses;
    next.moved_camera = bump->camera;
    next.moved_m = bump->shift_m;
    return next;
  }

  std::optional<RigEpoch> find_next_epoch(RigEpoch& epoch, std::int64_t index) {
    const float usual_m = misfit_at(epoch.samples, epoch);
    if (!is_unusual(misfit_at({index}, epoch), usual_m)) return std::nullopt;
    const std::optional<RigEpoch> guess = explain({index}, epoch, usual_m, {});
    if (!guess) return std::nullopt;
    const auto [last_before, first_after] = bisect(epoch, *guess, epoch.samples.back(), index);

    FrameIndices confirmation_frames = {first_after};
    for (const std::int64_t other : {index, std::midpoint(first_after, index), first_after + 1, first_after + 2}) {
      const bool is_new = std::ranges::count(confirmation_frames, other) == 0 && other < scans_.size();
      if (confirmation_frames.size() < kConfirmationFrames && is_new && scans_.shows_subject(other))
        confirmation_frames.push_back(other);
    }
    std::ranges::sort(confirmation_frames);
    // A change that only the capture's last frame shows must fit this many times worse than usual.
    constexpr float kLoneFrameMisfitRatio = 4;
    if (confirmation_frames.size() == 1 && misfit_at(confirmation_frames, epoch) < kLoneFrameMisfitRatio * usual_m)
      return std::nullopt;
    std::optional<RigEpoch> next =
        explain(confirmation_frames, epoch, usual_m, scans_.at(last_before, epoch.frame_shifts));

    // The frame before must fit the old epoch clearly better, or else the change only makes up for a poor first fit.
    if (!next || !is_unusual(misfit_at({last_before}, *next), misfit_at({last_before}, epoch))) return std::nullopt;
    if (last_before != epoch.samples.back()) epoch.samples.push_back(last_before);
    next->first_index = last_before + 1;
    return next;
  }

  /// Returns the last index found that fits `before` better, and the first that fits `after` better.
  std::pair<std::int64_t, std::int64_t> bisect(const RigEpoch& before, const RigEpoch& after, std::int64_t low,
                                               std::int64_t high) {
    constexpr int kMostProbes = 7;  // The most frames tried in search of one with somebody in it.
    while (high - low > 1) {
      FrameIndices probes = spread_indices(high - low - 1, kMostProbes);
      for (std::int64_t& probe : probes) probe += low + 1;
      const auto found = std::ranges::find_if(probes, [&](std::int64_t probe) { return scans_.shows_subject(probe); });
      if (found == probes.end()) break;
      (misfit_at({*found}, after) < misfit_at({*found}, before) ? high : low) = *found;
    }
    return {low, high};
  }

  /// Adds frames to an epoch, which ends before the index `end`, until it has enough for a close fit.
  void add_samples(RigEpoch& epoch, std::int64_t end) {
    constexpr std::size_t kFitFrames = 8;
    for (const std::int64_t offset : spread_indices(end - epoch.first_index, 2 * kFitFrames)) {
      const std::int64_t index = epoch.first_index + offset;
      if (epoch.samples.size() < kFitFrames && std::ranges::count(epoch.samples, index) == 0 &&
          scans_.shows_subject(index))
        epoch.samples.push_back(index);
    }
  }

  /// Fits each epoch's poses to all of its frames.
  RigTimeline refine_epochs() {
    RigEpoch& first = epochs_[0];
    Rig refined = rig_;
    std::vector<std::vector<RoomPlane>> planes;
    if (planes_in_) planes = planes_in_(scans_.number_at(first.samples[0]));
    const std::vector<float> corrections_m = refine_poses(refined, moments_of(first.samples, first), planes);
    first.poses = poses_of(refined);
    for (std::size_t e = 1; e < epochs_.size(); ++e) {
      RigEpoch& epoch = epochs_[e];
      std::vector<Pose> poses = epochs_[e - 1].poses;
      if (const std::optional<int> camera = epoch.moved_camera) {
        poses[*camera] = epoch.poses[*camera];
        poses = refit_camera(moments_of(epoch.samples, epoch), poses, *camera);
      }
      epoch.poses = poses;
    }
    return {epochs_, corrections_m};
  }

  const Rig& rig_;
  CaptureScans& scans_;
  const PlaneFinder& planes_in_;
  std::vector<RigEpoch> epochs_;
};

}  // namespace

RigTimeline find_timeline(const Rig& rig, CaptureScans& scans, int sample_count, const PlaneFinder& planes_in) {
  return TimelineFinder(rig, scans, planes_in).find(sample_count);
}

std::vector<Warning> describe(const RigTimeline& timeline, const Rig& rig, const CaptureScans& scans) {
  std::vector<Warning> warnings;
  std::vector<int> shifts(rig.cameras.size());
  for (const RigEpoch& epoch : timeline.epochs) {
    const std::int64_t first = scans.size() > 0 ? scans.number_at(epoch.first_index) : 0;
    if (const std::optional<int> camera = epoch.moved_camera)
      warnings.push_back(describe_bump(rig.cameras[*camera], epoch.moved_m, first));
    for (std::size_t c = 0; c < shifts.size(); ++c) {
      const int shift = epoch.frame_shifts[c];
      if (std::exchange(shifts[c], shift) == shift) continue;
      warnings.push_back(
          camera_warning(WarningCode::kCameraOutOfStep, rig.cameras[c].name,
                         fmt::format("from frame {} on, its images show each moment {} frame(s) {} than the others' do",
                                     first, std::abs(shift), shift < 0 ? "earlier" : "later")));
    }
  }
  return warnings;
}

}  // namespace vrecon
