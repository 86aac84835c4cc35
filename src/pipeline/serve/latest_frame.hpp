#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <vrecon/mesh_server.hpp>

namespace vrecon {

/// The one frame that viewers may fetch. Nothing is queued, so a slow viewer just misses frames. A frame is coded once,
/// on the thread of the first viewer that wants it, and not at all if nobody watches.
class LatestFrame {
 public:
  using Clock = MeshServer::Clock;

  void set_view(const Vec3& up, const Vec3& front);
  void replace(const FrameResult& result, Clock::time_point captured);

  /// Waits for another frame than the one whose count is `seen`, updates that, and returns the message that
  /// web/live_player.js reads. The message is empty if none comes in time, or after close().
  std::string next_message(std::int64_t& seen, Clock::duration patience);

  void close();
  bool is_closed() const;

 private:
  struct Frame {
    FrameResult result;
    Clock::time_point captured;
    std::once_flag coded;
    std::string bytes;
  };

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<Frame> frame_;
  std::int64_t count_ = 0;
  std::deque<Clock::time_point> arrivals_;
  std::string view_;  ///< The page's description of the first view.
  bool is_closed_ = false;
};

}  // namespace vrecon
