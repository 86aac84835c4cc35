#pragma once

#include <vrecon/io/take_file.hpp>

#include "io/take/ffmpeg.hpp"

namespace vrecon {

/// From where the times in a file count.
enum class SoundClock : std::uint8_t {
  kFromFirstPacket,  ///< As in a player.
  kAsStored,         ///< As vrecon reads those of a recording's images.
};

struct MixedSound {
  Descriptor flac;     ///< Mono or stereo, in a temporary file.
  double start_s = 0;  ///< The time of the first sample in the file that it came from.
  double seconds = 0;
  bool is_silent = false;

  void save(const Path& file) const;
};

/// Decodes all sound in a file, passing over damage as players do, and mixes it. Stereo tracks keep their sides, and
/// any other channel goes to the middle. The mix peaks no higher than its loudest channel, and leaves the headroom
/// that AAC needs. Throws an Error that names the file if it has no sound.
MixedSound mix_sound(const Path& file, SoundClock clock);

/// Returns the FFmpeg filter that delays such a mix, and cuts it or pads it with silence to last `seconds`.
std::string fit_sound(double delay_s, double seconds);

/// Returns the sound of the frames from `first` up to, but without, `end` of a take file, as the bytes of a WAV file.
std::string extract_sound(const Path& take, const TakeInfo& info, std::int64_t first, std::int64_t end);

}  // namespace vrecon
