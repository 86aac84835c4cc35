#include "pipeline/loop/adapters.hpp"

#include <thread>

namespace vrecon {

std::optional<FrameSet> PacedFrames::next() {
  const FrameStore* store = source_.store();
  if (store == nullptr) {
    std::optional<FrameSet> frame = source_.next();
    arrival_ = Clock::now();
    return frame;
  }
  constexpr std::chrono::seconds kLongestPause(1);  // A longer gap in the numbers is cut short.
  const std::vector<std::int64_t>& numbers = store->index().numbers;
  if (next_index_ == numbers.size()) return std::nullopt;
  const auto period_to = [&](std::size_t index) {
    const std::int64_t frames = index == 0 ? 1 : numbers[index] - numbers[index - 1];
    const std::chrono::duration<double> period(double(frames) / rig().fps);
    return period < kLongestPause ? std::chrono::duration_cast<Clock::duration>(period) : kLongestPause;
  };
  arrival_ += period_to(next_index_);
  if (next_index_ == 0) arrival_ = std::max(arrival_, Clock::now());
  while (next_index_ + 1 < numbers.size() && arrival_ + period_to(next_index_ + 1) <= Clock::now())
    arrival_ += period_to(++next_index_);
  std::this_thread::sleep_until(arrival_);
  return store->read(numbers[next_index_++]);
}

bool PacedFrames::rewind() {
  next_index_ = 0;
  return source_.store() != nullptr;
}

std::optional<FrameSet> SelectedFrames::next() {
  const FrameStore* store = source_.store();
  if (store == nullptr) {
    std::optional<FrameSet> frame = source_.next();
    if (frame && !frame->context) frame->context = !is_wanted_(frame->number);
    return frame;
  }
  const CaptureIndex& index = store->index();
  while (next_position_ < index.all_numbers.size()) {
    const std::size_t position = next_position_++;
    const std::int64_t number = index.all_numbers[position];
    const auto read = [&] { return salvages_ ? store->salvage(number) : store->read(number); };
    if (wants(index, position)) return read();
    if (!is_neighbour(index, position)) continue;
    try {
      FrameSet frame = read();
      frame.context = true;
      return frame;
    } catch (const Error&) {
      continue;  // The run that wants this frame reports it.
    }
  }
  return std::nullopt;
}

bool SelectedFrames::wants(const CaptureIndex& index, std::size_t position) {
  while (wanted_.size() <= position) {
    const std::int64_t number = index.all_numbers[wanted_.size()];
    wanted_.push_back(std::ranges::binary_search(index.numbers, number) && is_wanted_(number));
  }
  return wanted_[position];
}

bool SelectedFrames::is_neighbour(const CaptureIndex& index, std::size_t position) {
  const std::vector<std::int64_t>& all = index.all_numbers;
  std::size_t other = position;
  while (other > 0 && all[position] - all[other - 1] <= reach_.ahead) --other;
  for (; other < all.size() && all[other] - all[position] <= reach_.back; ++other) {
    if (wants(index, other)) return true;
  }
  return false;
}

}  // namespace vrecon
