#pragma once

#include "pipeline/loop/adapters.hpp"
#include "pipeline/reconstructor/frame_pipeline.hpp"

namespace vrecon {

/// Reads a source and makes its meshes, for a MeshStream or for feed_sinks(). MeshStream says how it behaves.
class MeshProducer {
 public:
  /// Surveys the source, which must outlive this. `is_wanted` is not called before next().
  MeshProducer(
      FrameSource& source, const ReconstructorOptions& options, const FrameNeeds& needs = {},
      const FeedOptions& feeding = {}, SelectedFrames::IsWanted is_wanted = [](std::int64_t) { return true; });

  const Rig& rig() const { return source_.rig(); }
  const Survey& survey() const { return survey_; }
  bool is_failing() const { return failure_ != nullptr; }
  std::vector<Warning> warnings() const;

  std::optional<MeshFrame> next();

  /// Waits for a frame that is being read.
  void stop_reading();

 private:
  struct ReadingTimes {
    PacedFrames::Clock::time_point arrival = PacedFrames::Clock::now();
    double seconds = 0;
  };
  struct Reading {
    std::optional<FrameSet> frame;
    ReadingTimes times;
  };

  void read_ahead();
  void advance();
  void flush();

  FrameSource& source_;
  FeedOptions feeding_;
  FramePipeline pipeline_;
  std::launch reading_policy_;
  Survey survey_;
  std::vector<Warning> source_warnings_;  ///< A copy, since the source may be busy reading.
  PacedFrames paced_;
  SelectedFrames selected_;
  std::map<std::int64_t, ReadingTimes> times_;
  std::deque<MeshFrame> ready_;
  bool at_end_ = false;
  std::exception_ptr failure_;
  std::future<Reading> reading_;  ///< It comes last, so that it ends before what it uses.
};

}  // namespace vrecon
