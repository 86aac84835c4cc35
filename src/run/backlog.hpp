#pragma once

#include <atomic>
#include <vrecon/core/digest.hpp>

#include "run/output_folder.hpp"

namespace vrecon {

/// Tells the frames that a resumed run may keep from those that it must make. Only the reading thread may ask it.
class Backlog {
 public:
  Backlog(const FrameSource& source, const OutputFolder& folder, Records earlier, WindowReach reach)
      : source_(source), folder_(folder), earlier_(std::move(earlier)), reach_(reach) {}

  /// Of all images that go into a frame's mesh.
  std::uint64_t stamp(std::int64_t number) {
    std::vector<std::uint64_t> window;
    for (std::int64_t n = number - reach_.back; n <= number + reach_.ahead; ++n) {
      const auto [known, fresh] = stamps_.try_emplace(n);
      if (fresh) known->second = source_.stamp(n);
      window.push_back(known->second);
    }
    return Digest().add(window).value();
  }

  /// Counts the frame as kept, if it can be.
  bool keep(std::int64_t number) {
    if (!is_done(number)) return false;
    kept_[number] = earlier_.at(number);
    kept_count_ = std::ssize(kept_);
    return true;
  }

  /// The same, but only if no other frame needs this one as a neighbour.
  bool keep_unread(std::int64_t number) {
    for (std::int64_t n = std::max<std::int64_t>(number - reach_.ahead, 0); n <= number + reach_.back; ++n) {
      if (!is_done(n)) return false;
    }
    return keep(number);
  }

  const Records& kept() const { return kept_; }
  std::int64_t kept_count() const { return kept_count_; }  ///< For any thread.

 private:
  bool is_done(std::int64_t number) {
    const auto found = earlier_.find(number);
    return found != earlier_.end() && found->second.stamp == stamp(number) && folder_.is_intact(found->second);
  }

  const FrameSource& source_;
  const OutputFolder& folder_;
  Records earlier_, kept_;
  WindowReach reach_;
  std::map<std::int64_t, std::uint64_t> stamps_;
  std::atomic<std::int64_t> kept_count_ = 0;
};

}  // namespace vrecon
