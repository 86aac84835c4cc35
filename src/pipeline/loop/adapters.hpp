#pragma once

#include <vrecon/mesh_sink.hpp>

/// Sources that choose among the frames of another, which must outlive them.
namespace vrecon {

/// Gives a stored capture's frames as cameras would: each at its time, and none that a later one has overtaken. Live
/// cameras do that by themselves.
class PacedFrames : public FrameSource {
 public:
  using Clock = std::chrono::steady_clock;

  explicit PacedFrames(FrameSource& source) : source_(source) {}

  const Rig& rig() const override { return source_.rig(); }
  std::optional<FrameSet> next() override;

  /// Starts a stored capture again from its beginning, and returns whether it is one.
  bool rewind();

  /// Returns the time of the last frame that was given.
  Clock::time_point arrival() const { return arrival_; }

 private:
  FrameSource& source_;
  std::size_t next_index_ = 0;
  Clock::time_point arrival_;
};

/// Gives the frames that are wanted, and their neighbours as context, so that a part of a capture has the same meshes
/// as the whole. Of a stored capture it reads no others.
class SelectedFrames : public FrameSource {
 public:
  /// It is asked once about each frame that the source offers.
  using IsWanted = std::function<bool(std::int64_t number)>;

  SelectedFrames(FrameSource& source, WindowReach reach, bool salvages, IsWanted is_wanted)
      : source_(source), reach_(reach), salvages_(salvages), is_wanted_(std::move(is_wanted)) {}

  const Rig& rig() const override { return source_.rig(); }
  std::optional<FrameSet> next() override;

 private:
  /// These take a position in the index's `all_numbers`.
  bool wants(const CaptureIndex& index, std::size_t position);
  bool is_neighbour(const CaptureIndex& index, std::size_t position);

  FrameSource& source_;
  WindowReach reach_;
  bool salvages_;
  IsWanted is_wanted_;
  std::size_t next_position_ = 0;
  std::vector<bool> wanted_;  ///< The answers so far, by position.
};

}  // namespace vrecon
