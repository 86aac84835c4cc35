#pragma once

#include <functional>
#include <optional>

#include "io/take/coded_segment.hpp"
#include "io/take/sound.hpp"
#include "io/take/take_layout.hpp"

namespace vrecon {

/// A file that mix_sound() made, and its place in time.
struct Soundtrack {
  Path file;
  double start_s = 0;  ///< It starts this long after the capture's frame 0.
};

/// Throws an Error unless FFmpeg can code a take's texture.
void check_ffmpeg();

/// Throws an Error unless a take file can have this rate and this number of frames.
void check_take_limits(float fps, std::int64_t frame_count);

/// Such a function shows a take's segments to the visitor, in order and without overlaps.
using SegmentSource = std::function<void(const std::function<void(const CodedSegment&)>& visit)>;

/// Writes a take file with the frames that `info` gives. Those that are in no segment are empty. It goes through the
/// segments twice, and holds only one at a time. `before_renaming` is as for write_streamed_file().
void write_take(const Path& path, TakeInfo info, const SegmentSource& segments, const std::optional<Soundtrack>& sound,
                const std::function<void(const Path&)>& before_renaming = {});

}  // namespace vrecon
