#pragma once

#include <map>
#include <mutex>
#include <vrecon/io/stored_capture.hpp>
#include <vrecon/mesh_server.hpp>

#include "pipeline/run/forwarding_source.hpp"

namespace vrecon {

/// This gives a stored capture's frames as cameras would: each at its time, and none that a later one has overtaken.
/// Live cameras do that by themselves. Either way, it notes when each frame arrived.
class PacedSource : public ForwardingSource {
 public:
  using Clock = MeshServer::Clock;

  explicit PacedSource(FrameSource& source)
      : ForwardingSource(source), stored_(dynamic_cast<StoredCapture*>(&source)) {}

  std::optional<FrameSet> next() override;

  /// Starts a stored capture again from its beginning, and returns whether it is one.
  bool rewind();

  /// Returns when a frame's last image was there, and forgets the frames up to it. Any thread may call it.
  Clock::time_point take_arrival(std::int64_t number);

 private:
  std::optional<FrameSet> next_stored(Clock::time_point& arrival);

  StoredCapture* stored_;
  std::size_t next_index_ = 0;
  Clock::time_point due_;  ///< This is the time of the last frame that was given.
  std::mutex mutex_;
  std::map<std::int64_t, Clock::time_point> arrivals_;
};

}  // namespace vrecon
