#include "io/capture/frame_pairing.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <vrecon/core/error.hpp>

namespace vrecon {
namespace {

/// An image that comes less than this many periods after the same camera's last one repeats it.
constexpr double kRepeatPeriods = 0.1;

/// A camera whose next image is further off than this has no say in where frames are cut: it has not started yet, or
/// is in a long pause, and its phase cannot be carried that far at the nominal rate.
constexpr double kPhaseReachPeriods = 4;

/// Another gap must be wider by this many periods to replace the one that the last frame was cut at. Otherwise jitter
/// would regroup cameras that are half a period apart in every frame.
constexpr double kRegroupMarginPeriods = 0.04;

constexpr const char* kOffsetOption = "time_offset_ms";

std::vector<int> places_not_in(std::span<const int> used, std::size_t count) {
  std::vector<bool> is_used(count);
  for (const int place : used) {
    if (place != kNoImage) is_used[place] = true;
  }
  std::vector<int> unused;
  for (std::size_t place = 0; place < count; ++place) {
    if (!is_used[place]) unused.push_back(int(place));
  }
  return unused;
}

/// Walks through each camera's list of times or numbers.
class Cursors {
 public:
  explicit Cursors(std::span<const std::vector<std::int64_t>> lists)
      : lists_(lists), places_(lists.size(), -1), values_(lists.size()) {
    for (std::size_t camera = 0; camera < lists.size(); ++camera) advance(camera);
  }

  std::span<const std::optional<std::int64_t>> values() const { return values_; }
  bool at_end() const { return std::ranges::count(values_, std::optional<std::int64_t>()) == std::ssize(values_); }

  /// Moves on to the camera's next image, and returns the place of the one that it leaves.
  int advance(std::size_t camera) {
    const int place = ++places_[camera];
    values_[camera] = place < std::ssize(lists_[camera]) ? std::optional(lists_[camera][place]) : std::nullopt;
    return place - 1;
  }

 private:
  std::span<const std::vector<std::int64_t>> lists_;
  std::vector<int> places_;
  std::vector<std::optional<std::int64_t>> values_;
};

std::int64_t least_of(std::span<const std::optional<std::int64_t>> values) {
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (const std::optional<std::int64_t>& value : values) least = std::min(least, value.value_or(least));
  return least;
}

/// Returns words such as "cam1=41000.0, cam2=-243000.0": the offsets that make all cameras start with the first.
std::string suggest_offsets(const Rig& rig, std::span<const CameraClock> clocks) {
  std::vector<std::string> offsets;
  for (std::size_t camera = 1; camera < clocks.size(); ++camera) {
    const double offset_ms = double(clocks[0].first_us - clocks[camera].first_us) / 1000;
    offsets.push_back(fmt::format("{}={:.1f}", rig.cameras[camera].name, offset_ms));
  }
  return fmt::format("If their first images show the same moment, the time offsets in milliseconds are {}",
                     fmt::join(offsets, ", "));
}

/// Cabled cameras start and stop together. If one's start and end are both shifted by the same long time, it is its
/// clock that differs.
bool is_shifted(const CameraClock& a, const CameraClock& b) {
  constexpr std::int64_t kLongestStartupUs = 2'000'000;
  const std::int64_t start_shift_us = b.first_us - a.first_us, end_shift_us = b.last_us - a.last_us;
  return a.kind == ClockKind::kCabled && b.kind == ClockKind::kCabled && start_shift_us > kLongestStartupUs &&
         std::abs(end_shift_us - start_shift_us) < kLongestStartupUs / 2;
}

}  // namespace

double FramePairer::periods_between(std::int64_t from_us, std::int64_t to_us) const {
  return double(to_us - from_us) / period_us_;
}

FramePairer::Lead FramePairer::find_lead(std::span<const std::optional<std::int64_t>> times_us,
                                         std::int64_t earliest_us) const {
  // A camera that dropped this frame still has its place on the circle, so a drop does not regroup the others.
  std::vector<Lead> phases;
  for (std::size_t camera = 0; camera < times_us.size(); ++camera) {
    const std::optional<std::int64_t>& time_us = times_us[camera];
    if (!time_us) continue;
    const double periods = periods_between(earliest_us, *time_us);
    if (periods < kPhaseReachPeriods) phases.push_back({camera, periods - std::floor(periods)});
  }
  std::ranges::stable_sort(phases, {}, &Lead::phase);
  phases.push_back({phases.front().camera, 1});  // Closes the circle.

  Lead lead;
  double widest_gap = -1;
  for (std::size_t i = 1; i < phases.size(); ++i) {
    const double margin = phases[i].camera == lead_camera_ ? kRegroupMarginPeriods : 0;
    const double gap = phases[i].phase - phases[i - 1].phase + margin;
    if (gap > widest_gap) {
      widest_gap = gap;
      lead = phases[i];
    }
  }
  return lead;
}

std::int64_t FramePairer::number_for(const Group& group, std::span<const std::optional<std::int64_t>> times_us) const {
  if (!last_frame_) return 0;
  // Each camera counts the periods since its own last image, which leaves its phase out of the count.
  std::int64_t number = std::numeric_limits<std::int64_t>::max();
  for (const std::size_t camera : group.cameras) {
    const UsedImage last = last_used_[camera].value_or(*last_frame_);
    const double periods = periods_between(last.time_us, times_us[camera].value_or(0));
    number = std::min<std::int64_t>(number, last.number + std::llround(periods));
  }
  return std::max(number, last_frame_->number + 1);
}

FramePairer::Group FramePairer::next(std::span<const std::optional<std::int64_t>> times_us) {
  for (std::size_t camera = 0; camera < times_us.size(); ++camera) {
    const std::optional<UsedImage>& last = last_used_[camera];
    const std::optional<std::int64_t>& time_us = times_us[camera];
    if (last && time_us && periods_between(last->time_us, *time_us) < kRepeatPeriods) return {{camera}};
  }

  const std::int64_t earliest_us = least_of(times_us);
  const Lead lead = find_lead(times_us, earliest_us);
  lead_camera_ = lead.camera;
  Group group;
  for (std::size_t camera = 0; camera < times_us.size(); ++camera) {
    const std::optional<std::int64_t>& time_us = times_us[camera];
    if (time_us && periods_between(earliest_us, *time_us) < lead.phase) group.cameras.push_back(camera);
  }

  // If the lead camera is not in the group, it either dropped this frame or has given its image to the last one.
  const std::optional<UsedImage>& lead_image = last_used_[lead.camera];
  if (lead_image && std::ranges::count(group.cameras, lead.camera) == 0) {
    const double periods_to_its_next_turn = periods_between(lead_image->time_us, earliest_us) + lead.phase;
    if (std::llround(periods_to_its_next_turn) <= 1) return group;
  }

  const std::int64_t number = number_for(group, times_us);
  for (const std::size_t camera : group.cameras) last_used_[camera] = {times_us[camera].value_or(0), number};
  last_frame_ = {earliest_us, number};
  group.number = number;
  return group;
}

std::vector<int> FrameTable::unused(std::size_t camera, std::size_t image_count) const {
  return places_not_in(images[camera], image_count);
}

FrameTable pair_by_time(std::span<const std::vector<std::int64_t>> times_us, double period_us) {
  FrameTable table{.images = std::vector<std::vector<int>>(times_us.size())};
  FramePairer pairer(times_us.size(), period_us);
  for (Cursors cursors(times_us); !cursors.at_end();) {
    const FramePairer::Group group = pairer.next(cursors.values());
    if (group.number) {
      table.numbers.push_back(*group.number);
      for (std::vector<int>& images : table.images) images.push_back(kNoImage);
    }
    for (const std::size_t camera : group.cameras) {
      const int place = cursors.advance(camera);
      if (group.number) table.images[camera].back() = place;
    }
  }
  return table;
}

FrameRate measure_rate(const FrameTable& table, std::span<const std::vector<std::int64_t>> times_us,
                       float nominal_fps) {
  constexpr double kNegligibleDriftPeriods = 0.25;
  const auto fullest = std::ranges::min_element(
      table.images, {}, [](const std::vector<int>& places) { return std::ranges::count(places, kNoImage); });
  const std::vector<std::int64_t>& own_us = times_us[fullest - table.images.begin()];
  Eigen::ArrayXd numbers(std::ssize(*fullest) - std::ranges::count(*fullest, kNoImage)), times_s(numbers.size());
  if (numbers.size() < 2) return {nominal_fps};
  for (Eigen::Index i = 0, index = 0; i < numbers.size(); ++index) {
    if ((*fullest)[index] == kNoImage) continue;
    numbers[i] = double(table.numbers[index]);
    times_s[i++] = double(own_us[(*fullest)[index]] - own_us[0]) / 1e6;
  }
  numbers -= numbers.mean();
  times_s -= times_s.mean();
  const double period_s = (numbers * times_s).sum() / numbers.square().sum();
  const double drift_periods = std::abs(period_s * nominal_fps - 1) * (numbers.maxCoeff() - numbers.minCoeff());
  return {.fps = drift_periods < kNegligibleDriftPeriods ? nominal_fps : float(1 / period_s),
          .unevenness_s = (times_s - period_s * numbers).abs().maxCoeff()};
}

FrameTable pair_by_number(std::span<const std::vector<std::int64_t>> numbers) {
  FrameTable table{.images = std::vector<std::vector<int>>(numbers.size())};
  for (Cursors cursors(numbers); !cursors.at_end();) {
    const std::int64_t number = least_of(cursors.values());
    table.numbers.push_back(number);
    for (std::size_t camera = 0; camera < numbers.size(); ++camera)
      table.images[camera].push_back(cursors.values()[camera] == number ? cursors.advance(camera) : kNoImage);
  }
  return table;
}

ImageMatches match_nearest(std::span<const std::int64_t> depth, std::span<const std::int64_t> others, double reach) {
  ImageMatches matches{std::vector<int>(depth.size(), kNoImage)};
  std::size_t nearest = 0;
  for (std::size_t d = 0; d < depth.size() && !others.empty(); ++d) {
    const auto distance = [&](std::size_t other) { return std::abs(others[other] - depth[d]); };
    while (nearest + 1 < others.size() && distance(nearest + 1) <= distance(nearest)) ++nearest;
    if (double(distance(nearest)) <= reach) matches.of_depth[d] = int(nearest);
  }
  matches.unused = places_not_in(matches.of_depth, others.size());
  return matches;
}

std::vector<std::optional<std::int64_t>> given_offsets_us(const Rig& rig, const ClockOptions& options) {
  constexpr double kLargestOffsetMs = 1e13;  // Allows for a clock that counts from 1970.
  std::vector<std::optional<std::int64_t>> offsets_us(rig.cameras.size());
  for (const auto& [name, offset_ms] : options.offsets_ms) {
    auto camera = std::ranges::find(rig.cameras, name, &Camera::name);
    if (camera == rig.cameras.end() && !name.empty()) camera = std::ranges::find(rig.cameras, name, &Camera::serial);
    if (camera == rig.cameras.end()) {
      const auto names = rig.cameras | std::views::transform(&Camera::name);
      throw Error("a time offset is given for {:?}; expected one of {}", name, fmt::join(names, ", "))
          .about(kOffsetOption);
    }
    if (!(std::abs(offset_ms) < kLargestOffsetMs))
      throw Error("the time offset of {} is {:g}; expected milliseconds", name, offset_ms).about(kOffsetOption);
    offsets_us[camera - rig.cameras.begin()] = std::llround(1000 * offset_ms);
  }
  return offsets_us;
}

std::vector<std::int64_t> settle_offsets_us(const Rig& rig, std::vector<CameraClock> clocks,
                                            const ClockOptions& options, double period_us) {
  const std::vector<std::optional<std::int64_t>> given_us = given_offsets_us(rig, options);
  const std::string suggestion = suggest_offsets(rig, clocks);
  std::vector<std::int64_t> offsets_us;
  for (std::size_t camera = 0; camera < clocks.size(); ++camera) {
    CameraClock& clock = clocks[camera];
    offsets_us.push_back(options.align_starts ? -clock.first_us : given_us[camera].value_or(0));
    clock.first_us += offsets_us.back();
    clock.last_us += offsets_us.back();
  }
  if (options.align_starts) return offsets_us;

  for (std::size_t a = 0; a < clocks.size(); ++a) {
    for (std::size_t b = 0; b < clocks.size(); ++b) {
      if (a == b) continue;
      const std::string &name = rig.cameras[a].name, &other_name = rig.cameras[b].name;
      const bool both_as_recorded = !given_us[a] && !given_us[b];
      if (both_as_recorded && clocks[a].kind == ClockKind::kUnplaced) {
        throw Error(
            "{}: its recorder was stopped before it stored when the recording began, so its clock cannot be matched "
            "to the others'. {}",
            name, suggestion)
            .about(kOffsetOption);
      }
      const auto pause_us = double(clocks[b].first_us - clocks[a].last_us);
      if (pause_us > kPhotoReachPeriods * period_us) {
        throw Error(
            "{} ends {:.1f} s before {} begins; expected one take, from cameras that share a clock or whose offsets "
            "are given. {}",
            name, pause_us / 1e6, other_name, suggestion)
            .about(kOffsetOption);
      }
      if (both_as_recorded && is_shifted(clocks[a], clocks[b])) {
        throw Error(
            "{} starts and ends {:.1f} s after {} although they are cabled together, so their clocks differ. {}",
            other_name, double(clocks[b].first_us - clocks[a].first_us) / 1e6, name, suggestion)
            .about(kOffsetOption);
      }
    }
  }
  return offsets_us;
}

}  // namespace vrecon
