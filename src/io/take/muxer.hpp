#pragma once

#include <functional>
#include <optional>
#include <vrecon/core/warning.hpp>

#include "io/take/coded_segment.hpp"
#include "io/take/sound.hpp"
#include "io/take/take_layout.hpp"

namespace vrecon {

/// A file that mix_sound() made, and its place in time.
struct Soundtrack {
  Path file;
  double start_s = 0;  ///< After the capture's frame 0.
};

/// Throws an Error unless a sound may start this long after frame 0.
void check_sound_offset(double offset_ms);

/// Returns a soundtrack that lasts `seconds` as write_take() is to get it, and adds to `notes` if it leaves much of the
/// take in silence. `source` is its name in those.
Soundtrack place_sound(Soundtrack sound, std::string_view source, double seconds, bool is_silent, const TakeInfo& take,
                       std::vector<Warning>& notes);

/// Throws an Error unless FFmpeg can code a take's texture.
void check_ffmpeg();

/// Throws an Error unless a take file can have this rate and this number of frames.
void check_take_limits(float fps, std::int64_t frame_count);

/// Shows a take's segments to the visitor, in order and without overlaps.
using SegmentSource = std::function<void(const std::function<void(const CodedSegment&)>& visit)>;

/// Writes a take file with the frames that `info` gives. Those that are in no segment are empty. It goes through the
/// segments twice, and holds only one at a time. `before_renaming` is as for write_streamed_file().
void write_take(const Path& path, TakeInfo info, const SegmentSource& segments, const std::optional<Soundtrack>& sound,
                const std::function<void(const Path&)>& before_renaming = {});

}  // namespace vrecon
