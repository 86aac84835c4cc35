#pragma once

#include <functional>
#include <optional>

#include "io/take/segment_coder.hpp"
#include "io/take/take_layout.hpp"

namespace vrecon {

/// This is a file whose first sound track goes with a take.
struct Soundtrack {
  Path file;
  double start_s = 0;  ///< It starts this long after the capture's frame 0.
};

/// Throws an Error unless FFmpeg can code a take's texture, and can read the sound if there is any.
void check_take_can_be_written(int texture_px, const std::optional<Soundtrack>& sound);

/// Such a function shows a take's segments to the visitor, in order and without overlaps.
using SegmentSource = std::function<void(const std::function<void(const CodedSegment&)>& visit)>;

/// Writes a take file with the frames that `info` gives. Those that are in no segment are empty. It goes through the
/// segments twice, and holds only one at a time.
void write_take(const Path& path, TakeInfo info, const SegmentSource& segments, const std::optional<Soundtrack>& sound);

/// Returns the sound of the frames from `first` up to, but without, `end` of a take file, as the bytes of a WAV file.
std::string extract_sound(const Path& take, const TakeInfo& info, std::int64_t first, std::int64_t end);

}  // namespace vrecon
