#pragma once

#include <future>
#include <vrecon/core/parallel.hpp>
#include <vrecon/frame_maker.hpp>

#include "pipeline/reconstructor/sliding_window.hpp"

namespace vrecon {

/// A Reconstructor whose results are as sinks need them. It prepares each frame as it comes, holds it in the sliding
/// window, and has its mesh made when its neighbours are there.
class FramePipeline {
 public:
  FramePipeline(const Rig& rig, const ReconstructorOptions& options, const FrameNeeds& needs = {});

  Survey survey(FrameSource& source);
  std::vector<MeshFrame> push(FrameSet frame);
  std::vector<MeshFrame> flush();

 private:
  struct HeldFrame {
    PreparedFrame prepared;
    std::optional<TrackableFrame> views;  ///< If there is a window, the maps have moved here.
    bool is_context = false;
    double preparing_seconds = 0;
  };
  using Turn = SlidingWindow<HeldFrame>::Turn;

  /// Frames that are made side by side share the threads.
  ThreadCount share_threads() const { return ThreadCount((thread_count() + at_once_ - 1) / at_once_); }

  /// Makes the mesh of the frame whose turn it is: at once, or on a thread of its own.
  void start(const Turn& turn);
  MeshFrame make(const Turn& turn) const;

  /// Collects the oldest results until only `count` frames are being made.
  void await_all_but(std::size_t count);

  FrameMaker maker_;
  ReconstructorOptions options_;
  int at_once_;
  Intake intake_;
  SlidingWindow<HeldFrame> window_;
  std::vector<MeshFrame> ready_;
  std::deque<std::future<MeshFrame>> making_;
};

}  // namespace vrecon
