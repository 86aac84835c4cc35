#include "pipeline/run/paced_source.hpp"

#include <thread>

namespace vrecon {

std::optional<FrameSet> PacedSource::next() {
  Clock::time_point arrival;
  std::optional<FrameSet> frame = stored_ != nullptr ? next_stored(arrival) : source().next();
  if (stored_ == nullptr) arrival = Clock::now();
  const std::scoped_lock alone(mutex_);
  if (frame) arrivals_[frame->number] = arrival;
  return frame;
}

std::optional<FrameSet> PacedSource::next_stored(Clock::time_point& arrival) {
  constexpr std::chrono::seconds kLongestPause(1);  // A longer gap in the numbers is cut short.
  const std::vector<std::int64_t>& numbers = stored_->numbers();
  if (next_index_ == numbers.size()) return std::nullopt;
  const auto period_to = [&](std::size_t index) {
    const std::int64_t frames = index == 0 ? 1 : numbers[index] - numbers[index - 1];
    const std::chrono::duration<double> period(double(frames) / rig().fps);
    return period < kLongestPause ? std::chrono::duration_cast<Clock::duration>(period) : kLongestPause;
  };
  due_ += period_to(next_index_);
  if (next_index_ == 0) due_ = std::max(due_, Clock::now());
  while (next_index_ + 1 < numbers.size() && due_ + period_to(next_index_ + 1) <= Clock::now())
    due_ += period_to(++next_index_);
  std::this_thread::sleep_until(arrival = due_);
  return stored_->read(numbers[next_index_++]);
}

bool PacedSource::rewind() {
  next_index_ = 0;
  return stored_ != nullptr;
}

PacedSource::Clock::time_point PacedSource::take_arrival(std::int64_t number) {
  const std::scoped_lock alone(mutex_);
  const auto found = arrivals_.find(number);
  if (found == arrivals_.end()) return Clock::now();
  const Clock::time_point arrival = found->second;
  arrivals_.erase(arrivals_.begin(), std::next(found));
  return arrival;
}

}  // namespace vrecon
