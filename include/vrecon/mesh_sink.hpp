#pragma once

#include <vrecon/core/progress.hpp>
#include <vrecon/frame_maker.hpp>

/// @file
/// The one loop from a source of frames to any number of sinks. Link vrecon::vrecon.
///
///     FolderSink folder("out", {.format = MeshFormat::kGlb});
///     MeshServer server;
///     feed_sinks(*open_capture(paths), {&folder, &server, &your_own});
namespace vrecon {

/// What is known before the first frame. It lasts until the sinks have finished.
struct RunStart {
  const Rig& rig;
  const ReconstructorOptions& options;
  const Survey& survey;
  double survey_seconds = 0;
  const FrameStore* store = nullptr;  ///< Null for live cameras.
  bool is_real_time = false;          ///< See FeedOptions::real_time.
  std::vector<Warning> warnings{};    ///< Of the capture as a whole, so far.
};

struct RunEnd {
  std::vector<Warning> warnings;          ///< Of the capture as a whole, those of the start included.
  std::optional<std::string> stopped_by;  ///< Why the run ends early, if it does. What was made should still be saved.

  /// Adds a reason to `stopped_by`.
  void stop(const std::string& reason) {
    if (stopped_by != reason) stopped_by = stopped_by ? *stopped_by + "; then " + reason : reason;
  }
};

/// Something that is given a capture's meshes: a folder, a server, or your own.
class MeshSink {
 public:
  virtual ~MeshSink() = default;

  virtual FrameNeeds needs() const { return {}; }
  virtual void start(const RunStart& /*run*/) {}

  /// Returns whether the sink has a frame already, as from a run that is resumed. It is then not given that frame, and
  /// one that all sinks have is not made. It is called on the thread that reads, while add() may be running.
  virtual bool has_frame(std::int64_t /*number*/) { return false; }

  /// Is given the frames one at a time, on a thread of its own, while the next is computed. They come in order, except
  /// that one with an `error` may come early. An exception ends the run.
  virtual void add(const MeshFrame& frame) = 0;

  /// Is called once if all sinks have started, however the run ends.
  virtual void finish(const RunEnd& /*end*/) {}
};

struct FeedOptions {
  /// Frames are made one at a time, for the least delay. A stored capture is played at its own rate, as cameras would
  /// give it, and the frames that come too late are left out.
  bool real_time = false;
  bool repeat = false;  ///< In real time, a stored capture is played again and again, until `progress` throws.
};

/// Surveys the capture, makes its meshes, and gives them to each sink. It goes on past a damaged frame.
void feed_sinks(FrameSource& source, const std::vector<MeshSink*>& sinks, const ReconstructorOptions& options = {},
                const FeedOptions& feeding = {}, const Progress& progress = {});

}  // namespace vrecon
