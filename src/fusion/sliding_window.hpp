#pragma once

#include <deque>
#include <memory>
#include <vector>
#include <vrecon/core/error.hpp>

namespace vrecon {

/// Holds frames until their neighbours have come, and no longer than they can be a neighbour themselves.
/// Neighbours are frames whose numbers are close, so nothing is fused across a long gap.
template <class Frame>
class SlidingWindow {
 public:
  struct Turn {
    std::shared_ptr<const Frame> current;
    std::vector<std::shared_ptr<const Frame>> before, after;  ///< Nearest first.
  };

  /// How many frame numbers the window reaches each way.
  SlidingWindow(int back, int ahead) : back_(back), ahead_(ahead) {}

  /// Calls `use(Turn)` for each frame that has nothing more to wait for.
  template <class Use>
  void push(std::int64_t number, std::shared_ptr<const Frame> frame, const Use& use) {
    if (!entries_.empty() && number <= entries_.back().number) {
      throw Error("frame {} came after frame {}; expected rising numbers", number, entries_.back().number);
    }
    entries_.push_back({number, std::move(frame)});
    while (next_ < entries_.size() && number - entries_[next_].number >= ahead_) use(take_turn());
    const auto passed = [&](const Entry& entry) {
      return next_ < entries_.size() ? entries_[next_].number - entry.number > back_ : number - entry.number >= back_;
    };
    while (entries_.size() > 1 && passed(entries_.front())) {
      entries_.pop_front();
      --next_;
    }
  }

  /// Calls `use(Turn)` for the frames still waiting, and forgets all frames.
  template <class Use>
  void flush(const Use& use) {
    while (next_ < entries_.size()) use(take_turn());
    entries_.clear();
    next_ = 0;
  }

 private:
  struct Entry {
    std::int64_t number;
    std::shared_ptr<const Frame> frame;
  };

  Turn take_turn() {
    const Entry& own = entries_[next_++];
    Turn turn{own.frame};
    for (const Entry& other : entries_) {
      const std::int64_t offset = other.number - own.number;
      if (offset < 0 && offset >= -back_) turn.before.insert(turn.before.begin(), other.frame);
      if (offset > 0 && offset <= ahead_) turn.after.push_back(other.frame);
    }
    return turn;
  }

  int back_, ahead_;
  std::deque<Entry> entries_;
  std::size_t next_ = 0;  ///< The first entry that has not had its turn.
};

}  // namespace vrecon
