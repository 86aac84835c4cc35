#pragma once

#include <vrecon/camera/frame_source.hpp>
#include <vrecon/core/progress.hpp>

#include "synth/cast.hpp"
#include "synth/sensor_model.hpp"

namespace vrecon {

enum class Act : std::uint8_t {
  kPerform,  ///< The performance, as it goes.
  kTurn,     ///< The performance's first moment, turned once around over the capture.
  kBoard,    ///< The calibration board, shown to each two neighbouring cameras in turn.
  kNobody,   ///< Nothing, which leaves the empty room.
};

struct SimulationOptions {
  int frames = 12;
  int cameras = 3;
  SensorModel sensor;
  std::uint32_t seed = 1;
  bool room = false;        ///< Records as a real rig does: with Kinects' lenses, a room in view, and no masks.
  bool full_hd = false;     ///< In a room, the photos are 1080p instead of 720p.
  Act act = Act::kPerform;  ///< The cameras stand in the same places for every act.
  float pose_error_m = 0;   ///< The error of the poses in rig(), at the subject. The first camera is exact.
};

/// A performance as a ring of cameras records it, at 30 frames a second.
class SimulatedCapture : public FrameSource {
 public:
  explicit SimulatedCapture(Performance performance, const SimulationOptions& options = {});

  const Rig& rig() const override { return rig_; }
  std::optional<FrameSet> next() override;
  std::int64_t size() const { return options_.frames; }

  /// Returns the rig that records the frames, without the error that rig() may have.
  const Rig& true_rig() const { return true_rig_; }

  /// Records one frame. `truth`, if given, gets the faces of the scene that can be seen from outside.
  FrameSet record(std::int64_t number, Mesh* truth = nullptr) const;

 private:
  Mesh subject_at(std::int64_t number) const;

  Performance performance_;
  SimulationOptions options_;
  Rig rig_, true_rig_;
  Box subject_m_;  ///< The bounds of the performance's first moment.
  Mesh room_;
  std::int64_t next_ = 0;
};

/// Returns a performance that shows these mesh files, one a frame, over and over. They must be in metres, with Y up.
Performance play_meshes(const std::vector<Path>& files);

/// Writes out/capture and out/truth. It replaces an earlier simulation there, and nothing else.
void write_simulation(const SimulatedCapture& capture, const Path& out, const Progress& progress = {});

/// Does the same for a capture in a room, but writes one Kinect recording (.mkv) for each camera instead of images.
void write_simulation_as_recordings(const SimulatedCapture& capture, const Path& out, const Progress& progress = {});

}  // namespace vrecon
