#pragma once

#include <deque>
#include <memory>
#include <vector>
#include <vrecon/core/error.hpp>

namespace vrecon {

/// This holds each frame until its neighbours have come, and drops it once it can no longer be a neighbour itself.
/// Neighbours are frames whose numbers are close, so nothing is fused across a long gap.
template <class Frame>
class SlidingWindow {
 public:
  /// This is a frame that is ready to be processed, with its neighbours.
  struct Turn {
    std::shared_ptr<const Frame> current;
    std::vector<std::shared_ptr<const Frame>> before, after;  ///< Each list begins with the nearest frame.
  };

  /// The window reaches `back` frame numbers into the past, and `ahead` into the future.
  SlidingWindow(int back, int ahead) : back_(back), ahead_(ahead) {}

  /// Adds a frame, and calls `use(Turn)` for each frame that then has nothing more to wait for.
  template <class Use>
  void push(std::int64_t number, std::shared_ptr<const Frame> frame, const Use& use) {
    if (!entries_.empty() && number <= entries_.back().number) {
      throw Error("frame {} came after frame {}; expected rising numbers", number, entries_.back().number);
    }
    entries_.push_back({number, std::move(frame)});
    while (next_ < entries_.size() && number - entries_[next_].number >= ahead_) use(next_turn());

    // Keep only what the next frame to have its turn can reach. If none is waiting, that frame is yet to come.
    const auto out_of_reach = [&](const Entry& entry) {
      if (next_ < entries_.size()) return entries_[next_].number - entry.number > back_;
      return number - entry.number >= back_;
    };
    while (entries_.size() > 1 && out_of_reach(entries_.front())) {
      entries_.pop_front();
      --next_;
    }
  }

  /// Calls `use(Turn)` for the frames still waiting, and forgets all frames.
  template <class Use>
  void flush(const Use& use) {
    while (next_ < entries_.size()) use(next_turn());
    entries_.clear();
    next_ = 0;
  }

 private:
  struct Entry {
    std::int64_t number;
    std::shared_ptr<const Frame> frame;
  };

  /// Gathers the neighbours of the first frame that is waiting, and moves on to the next.
  Turn next_turn() {
    const Entry& current = entries_[next_++];
    Turn turn{.current = current.frame};
    for (const Entry& other : entries_) {
      const std::int64_t offset = other.number - current.number;
      if (offset < 0 && offset >= -back_) turn.before.insert(turn.before.begin(), other.frame);
      if (offset > 0 && offset <= ahead_) turn.after.push_back(other.frame);
    }
    return turn;
  }

  int back_, ahead_;
  std::deque<Entry> entries_;
  std::size_t next_ = 0;  ///< This is the first entry that has not had its turn.
};

}  // namespace vrecon
