#pragma once

#include <vrecon/core/progress.hpp>
#include <vrecon/synth/cast.hpp>
#include <vrecon/synth/sensor_model.hpp>

namespace vrecon {

struct TakeOptions {
  int frames = 12;
  int cameras = 3;
  SensorModel sensor;
  std::uint32_t seed = 1;
};

/// A performance as a ring of cameras records it, at 30 frames a second.
class SimulatedTake : public FrameSource {
 public:
  explicit SimulatedTake(Performance performance, const TakeOptions& options = {});

  const Rig& rig() const override { return rig_; }
  std::optional<FrameSet> next() override;
  std::optional<std::int64_t> size() const override { return options_.frames; }

  /// Records one frame. `truth`, if given, gets the faces of the scene that can be seen from outside.
  FrameSet record(std::int64_t number, Mesh* truth = nullptr) const;

 private:
  Performance performance_;
  TakeOptions options_;
  Rig rig_;
  std::int64_t next_ = 0;
};

/// Plays these mesh files (metres, Y up), one a frame, over and over.
Performance play_meshes(const std::vector<Path>& files);

/// Writes out/capture and out/truth. It replaces an earlier simulated take there, and nothing else.
void write_take(const SimulatedTake& take, const Path& out, const Progress& progress = {});

}  // namespace vrecon
