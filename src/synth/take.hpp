#pragma once

#include <vrecon/core/progress.hpp>

#include "synth/cast.hpp"
#include "synth/sensor_model.hpp"

namespace vrecon {

enum class Act : std::uint8_t {
  kPerform,
  kTurn,   ///< The performance's first moment, turned once around over the take.
  kBoard,  ///< The calibration board, shown to each two neighbouring cameras in turn.
  kNobody,
};

struct TakeOptions {
  int frames = 12;
  int cameras = 3;
  SensorModel sensor;
  std::uint32_t seed = 1;
  bool room = false;        ///< As a rig records it: Kinects' lenses, a room in view, and no masks.
  Act act = Act::kPerform;  ///< The cameras stand alike for all of them.
  float pose_error_m = 0;   ///< Of rig(), at the subject. The first camera is exact.
};

/// A performance as a ring of cameras records it, at 30 frames a second.
class SimulatedTake : public FrameSource {
 public:
  explicit SimulatedTake(Performance performance, const TakeOptions& options = {});

  const Rig& rig() const override { return rig_; }
  std::optional<FrameSet> next() override;
  std::optional<std::int64_t> size() const override { return options_.frames; }
  void sample(int count, bool with_color, const Visitor& visit) override;

  const Rig& true_rig() const { return true_rig_; }

  /// Records one frame. `truth`, if given, gets the faces of the scene that can be seen from outside.
  FrameSet record(std::int64_t number, Mesh* truth = nullptr) const;

 private:
  Mesh subject_at(std::int64_t number) const;

  Performance performance_;
  TakeOptions options_;
  Rig rig_, true_rig_;
  Box subject_m_;
  Mesh room_;
  std::int64_t next_ = 0;
};

/// Plays these mesh files (metres, Y up), one a frame, over and over.
Performance play_meshes(const std::vector<Path>& files);

/// Writes out/capture and out/truth. It replaces an earlier simulated take there, and nothing else.
void write_take(const SimulatedTake& take, const Path& out, const Progress& progress = {});

/// The same for a take in a room, with one .mkv for each camera instead of its images.
void write_take_as_recordings(const SimulatedTake& take, const Path& out, const Progress& progress = {});

}  // namespace vrecon
