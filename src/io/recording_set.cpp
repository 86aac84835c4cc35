#include <algorithm>
#include <complex>
#include <thread>
#include <vrecon/core/error.hpp>
#include <vrecon/io/recording_set.hpp>

namespace vrecon {

bool RecordingSet::Track::read() {
  constexpr std::size_t kHeldPhotos = 12;
  std::optional<Recording::Packet> packet = recording->next();
  if (!packet) return false;
  (packet->is_depth ? depth : color).push_back(std::move(*packet));
  if (color.size() > kHeldPhotos) color.pop_front();
  return true;
}

std::optional<std::int64_t> RecordingSet::Track::next_time_us() {
  while (depth.empty()) {
    if (!read()) return std::nullopt;
  }
  return depth.front().time_us;
}

void RecordingSet::Track::seek(std::int64_t time_us) {
  recording->seek(time_us);
  depth.clear();
  color.clear();
}

View RecordingSet::Track::take(double period_us, bool with_color) {
  constexpr std::size_t kAhead = 5;  // Depth images that a file may hold before the photo of the first.
  const Recording::Packet packet = std::move(depth.front());
  depth.pop_front();
  View view;
  packet.decode(view);
  if (!with_color || !recording->info().camera.color) return view;
  for (bool more = !recording->info().live;
       more && depth.size() < kAhead && (color.empty() || color.back().time_us < packet.time_us);)
    more = read();
  const auto apart_us = [&](const Recording::Packet& photo) {
    return double(std::abs(photo.time_us - packet.time_us));
  };
  const auto nearest = std::ranges::min_element(color, {}, apart_us);
  if (nearest != color.end() && apart_us(*nearest) < 0.6 * period_us) nearest->decode(view);
  return view;
}

RecordingSet::RecordingSet(std::vector<std::unique_ptr<Recording>> recordings, Rig rig, const FrameRange& frames)
    : rig_(std::move(rig)), frames_(frames), given_(frames) {
  validate(rig_);
  if (recordings.size() != rig_.cameras.size())
    throw Error("there are {} recordings for {} cameras", recordings.size(), rig_.cameras.size());
  const RecordingInfo first = recordings[0]->info();
  for (std::unique_ptr<Recording>& recording : recordings) {
    const RecordingInfo& info = recording->info();
    if (std::abs(info.fps - first.fps) > 0.5f || info.live != first.live) {
      throw Error("{} has {:g} frames a second and {} has {:g}; expected one rate, and all live or all files",
                  info.source, info.fps, first.source, first.fps);
    }
    tracks_.push_back({std::move(recording)});
  }
  live_ = first.live;
  period_us_ = 1e6 / (rig_.fps = first.fps);
  set_clock();
  if (live_) return;

  std::int64_t last = 0;
  shared_last_ = std::numeric_limits<std::int64_t>::max();
  for (Track& track : tracks_) {
    std::int64_t own_last = number_at(track.next_time_us().value_or(0));
    track.seek(std::numeric_limits<std::int64_t>::max());
    if (!track.next_time_us()) track.seek(0);
    for (; const auto time_us = track.next_time_us(); track.depth.pop_front())
      own_last = std::max(own_last, number_at(*time_us));
    if (own_last < shared_first_) {
      throw Error(
          "{} ends {:.1f} s before the last recording begins; expected one take, from cameras that share a clock "
          "(Kinects: sync cables; RealSense: global time)",
          track.recording->info().source, double(shared_first_ - own_last) / rig_.fps);
    }
    shared_last_ = std::min(shared_last_, own_last);
    last = std::max(last, own_last);
  }
  if (frames.first > last) throw Error("no frame is in the range asked for; the recordings have frames 0 to {}", last);
  size_ = std::min(frames.end, last + 1) - frames.first;
  go_to(frames.first);
}

/// The frames' ticks are laid amid the cameras' phases, so that none of those lies near halfway between two.
void RecordingSet::set_clock() {
  std::vector<std::int64_t> starts_us;
  for (Track& track : tracks_) {
    const std::optional<std::int64_t> time_us = track.next_time_us();
    if (!time_us) throw Error("{} gives no depth image", track.recording->info().source);
    starts_us.push_back(*time_us);
  }
  const auto [earliest_us, latest_us] = std::ranges::minmax(starts_us);
  const double rad_per_us = 2 * std::numbers::pi / period_us_;
  std::complex<double> phases;
  for (const std::int64_t time_us : starts_us) phases += std::polar(1.0, rad_per_us * double(time_us - earliest_us));
  zero_us_ = earliest_us + std::llround(0.98 * std::arg(phases) / rad_per_us);
  shared_first_ = number_at(latest_us);
  if (live_) zero_us_ += std::llround(double(shared_first_) * period_us_);
  least_ = frames_.first;
}

void RecordingSet::go_to(std::int64_t number) {
  for (Track& track : tracks_) track.seek(zero_us_ + std::llround(double(number - 1) * period_us_));
  least_ = number;
}

/// Sets each camera's next number. Live cameras drop frames whenever the reader is slow, so there it waits for one
/// that all have.
std::optional<std::int64_t> RecordingSet::next_number(std::vector<std::optional<std::int64_t>>& numbers) {
  numbers.resize(tracks_.size());
  for (int attempt = 0;; ++attempt) {
    std::optional<std::int64_t> lowest;
    for (std::size_t c = 0; c < tracks_.size(); ++c) {
      std::optional<std::int64_t> time_us;
      while ((time_us = tracks_[c].next_time_us()) && number_at(*time_us) < least_) tracks_[c].depth.pop_front();
      numbers[c] = time_us ? std::optional(number_at(*time_us)) : std::nullopt;
      if (numbers[c] && (!lowest || numbers[c] < lowest)) lowest = numbers[c];
    }
    const std::optional<std::int64_t> highest = std::ranges::max(numbers);
    if (!live_ || lowest == highest || attempt == 30) return lowest;
    least_ = highest.value_or(0);
  }
}

FrameSet RecordingSet::take(std::int64_t number, const std::vector<std::optional<std::int64_t>>& numbers,
                            bool with_color) {
  least_ = number + 1;
  FrameSet frame{number, std::vector<View>(tracks_.size())};
  for (std::size_t c = 0; c < tracks_.size(); ++c) {
    try {
      if (numbers[c] == number) frame.views[c] = tracks_[c].take(period_us_, with_color);
    } catch (const FrameError& error) {
      throw FrameError("{}: {}", tracks_[c].recording->info().source, error.what()).in_frame(number);
    }
  }
  return frame;
}

std::optional<FrameSet> RecordingSet::next() {
  std::vector<std::optional<std::int64_t>> numbers;
  while (const std::optional<std::int64_t> number = next_number(numbers)) {
    if (*number >= given_.end) break;
    if (frames_.contains(*number) && unneeded_ && unneeded_(*number)) {
      least_ = *number + 1;
      continue;
    }
    if (frames_.contains(*number)) return take(*number, numbers, true);
    try {
      return FrameSet{*number, take(*number, numbers, true).views, true};
    } catch (const FrameError&) {
      continue;  // It is another range's to report.
    }
  }
  return std::nullopt;
}

void RecordingSet::add_context(int before, int after) {
  if (live_) return;
  given_ = frames_.widened(before, after);
  go_to(given_.first);
}

void RecordingSet::sample(int count, bool with_color, const Visitor& visit) {
  const std::int64_t all = shared_last_ - shared_first_ + 1, shown = live_ ? count : std::min<std::int64_t>(count, all);
  for (std::int64_t i = 0; i < shown; ++i) {
    if (live_) {
      std::this_thread::sleep_for(std::chrono::milliseconds(500));
      for (Track& track : tracks_) track.seek(0);
    } else {
      go_to(shared_first_ + sampled_index(i, shown, all));
    }
    std::vector<std::optional<std::int64_t>> numbers;
    const std::optional<std::int64_t> number = next_number(numbers);
    if (!number) break;
    std::optional<FrameSet> frame;
    try {
      frame = take(*number, numbers, with_color);
    } catch (const FrameError&) {
      continue;  // It is reported when its turn comes.
    }
    visit(std::move(*frame));
  }
  if (live_) {
    set_clock();
  } else {
    go_to(given_.first);
  }
}

std::vector<std::string> RecordingSet::warnings() const {
  std::vector<std::string> lines = warnings_;
  for (const Track& track : tracks_) {
    const RecordingInfo& info = track.recording->info();
    if (info.cut_off) lines.push_back(info.source + " was cut off; its frames up to there are used");
    if (!info.synchronised && tracks_.size() > 1) {
      lines.push_back(
          info.source +
          " was recorded without sync cables, so its frames are paired only by their time since it started");
    }
  }
  return lines;
}

}  // namespace vrecon
