#include "io/take/sound.hpp"

#include <bit>
#include <deque>
#include <sstream>

#include "core/bytes.hpp"

namespace vrecon {
namespace {

constexpr int kSampleRate = 48000;

/// AAC overshoots, so the mix stays 2 dB below full scale.
constexpr float kHighestPeak = 0.79f;

/// Returns the arguments that decode one of a file's sound tracks. Gaps in its times are filled with silence.
std::vector<std::string> track_arguments(const Path& file, int track, SoundClock clock) {
  std::vector<std::string> arguments = file_input(file);
  if (clock == SoundClock::kAsStored) arguments.emplace_back("-copyts");
  append(arguments, {"-map", fmt::format("0:a:{}", track), "-map_metadata", "-1", "-c:a", "pcm_f32be", "-af",
                     fmt::format("aresample={}:async=1:min_hard_comp=0.02", kSampleRate)});
  return arguments;
}

/// Returns the time of a track's first sample, in samples. Throws an Error if there is no such track, or it is empty.
std::int64_t first_sample_of(const std::string& job, std::vector<std::string> arguments) {
  append(arguments, {"-frames:a", "1", "-f", "framecrc", "fd:"});
  const Descriptor listing = Descriptor::holding();
  Ffmpeg(job, arguments, Ffmpeg::Stream::kInput, listing, Ffmpeg::Damage::kIsSkipped).finish();
  // After some comments, each packet has a line that begins with its stream and its time.
  constexpr std::string_view kPacketOpening = "\n0,";
  const std::string text = listing.contents();
  const std::size_t at = text.find(kPacketOpening);
  std::int64_t time = 0;
  if (at == std::string::npos || !(std::istringstream(text.substr(at + kPacketOpening.size())) >> time))
    throw Error("FFmpeg could not {}: it has no samples", job);
  return time;
}

/// One sound track, as FFmpeg decodes it into Sun's AU format: a short header, and then big-endian floats.
class TrackDecoder {
 public:
  TrackDecoder(const std::string& job, std::vector<std::string> arguments)
      : start(first_sample_of(job, arguments)),
        ffmpeg_(job, as_au(std::move(arguments)), Ffmpeg::Stream::kOutput, Descriptor::holding(),
                Ffmpeg::Damage::kIsSkipped) {
    constexpr int kHeaderSizeAt = 1, kChannelsAt = 5;
    std::array<std::uint32_t, 6> header{};
    ffmpeg_.read({reinterpret_cast<char*>(header.data()), sizeof header});
    std::string annotation(__builtin_bswap32(header[kHeaderSizeAt]) - sizeof header, '\0');
    ffmpeg_.read(annotation);
    channels = int(__builtin_bswap32(header[kChannelsAt]));
  }

  /// Returns the samples of all channels for the next `count` times, interleaved. There are fewer at the end.
  std::vector<float> read(std::int64_t count) {
    std::vector<std::uint32_t> words(count * channels);
    const std::size_t bytes = ffmpeg_.read_some({reinterpret_cast<char*>(words.data()), words.size() * sizeof(float)});
    std::vector<float> samples(bytes / sizeof(float));
    for (std::size_t i = 0; i < samples.size(); ++i) {
      const auto sample = std::bit_cast<float>(__builtin_bswap32(words[i]));
      samples[i] = std::isfinite(sample) ? sample : 0;
    }
    return samples;
  }

  void finish() { ffmpeg_.finish(); }

  std::int64_t start;  ///< In samples.
  int channels = 0;

 private:
  static std::vector<std::string> as_au(std::vector<std::string> arguments) {
    append(arguments, {"-f", "au", "fd:"});
    return arguments;
  }

  Ffmpeg ffmpeg_;
};

/// Film cameras and screen recorders store each microphone as a track of its own.
std::deque<TrackDecoder> open_tracks(const Path& file, SoundClock clock) {
  constexpr int kMostTracks = 32;
  std::deque<TrackDecoder> tracks;
  std::exception_ptr first_error;
  for (int track = 0; track < kMostTracks; ++track) {
    try {
      tracks.emplace_back(fmt::format("find sound in {}", file.string()), track_arguments(file, track, clock));
    } catch (const Error& error) {
      // Others may follow a track that is empty, or that FFmpeg cannot decode, such as a phone's spatial sound.
      if (!first_error) first_error = std::current_exception();
      if (std::string_view(error.what()).ends_with("matches no streams.")) break;
    }
  }
  if (tracks.empty()) std::rethrow_exception(first_error);
  return tracks;
}

/// The sum of some tracks, as raw floats in a temporary file.
struct ChannelSum {
  Descriptor samples = Descriptor::beside(std::filesystem::temp_directory_path() / "sound");
  int channels = 1;
  std::int64_t start = 0, length = 0;  ///< In samples.
  float peak = 0, peak_of_one_channel = 0;

  explicit ChannelSum(std::deque<TrackDecoder> tracks) {
    constexpr std::int64_t kBlock = kSampleRate;
    start = std::ranges::min_element(tracks, {}, &TrackDecoder::start)->start;
    if (std::ranges::count(tracks, 2, &TrackDecoder::channels) > 0) channels = 2;
    for (std::int64_t added = kBlock; added == kBlock; length += added) {
      std::vector<float> block(kBlock * channels);
      added = 0;
      for (TrackDecoder& track : tracks) added = std::max(added, add(track, block));
      block.resize(added * channels);
      for (const float sample : block) peak = std::max(peak, std::abs(sample));
      samples.append(as_chars(block));
    }
    for (TrackDecoder& track : tracks) track.finish();
    samples.rewind();
  }

  /// Adds a track to the next block, and returns up to which time in the block it lasts.
  std::int64_t add(TrackDecoder& track, std::span<float> block) {
    const std::int64_t count = std::ssize(block) / channels;
    const std::int64_t lead = std::clamp<std::int64_t>(track.start - start - length, 0, count);
    const std::vector<float> values = track.read(count - lead);
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
      peak_of_one_channel = std::max(peak_of_one_channel, std::abs(values[i]));
      for (int side = 0; side < channels; ++side) {
        if (track.channels != 2 || i % 2 == side) block[(lead + i / track.channels) * channels + side] += values[i];
      }
    }
    return lead + std::ssize(values) / track.channels;
  }
};

}  // namespace

MixedSound mix_sound(const Path& file, SoundClock clock) {
  constexpr float kSilence = 1e-5f;  // Less than one step of 16 bits.
  if (!is_regular_file(file)) {
    throw Error("the sound {} {}; expected a sound or video file", file.string(),
                exists(file) ? "is a pipe, a device or a folder" : "does not exist");
  }
  const ChannelSum sum(open_tracks(file, clock));
  const float gain = std::min(1.0f, std::min(sum.peak_of_one_channel, kHighestPeak) / std::max(sum.peak, kSilence));
  MixedSound mixed{.flac = Descriptor::beside(std::filesystem::temp_directory_path() / "sound"),
                   .start_s = double(sum.start) / kSampleRate,
                   .seconds = double(sum.length) / kSampleRate,
                   .is_silent = sum.peak < kSilence};
  // clang-format off
  Ffmpeg coder(fmt::format("store the sound of {}", file.string()),
               {"-f", "f32le", "-ar", std::to_string(kSampleRate), "-ch_layout", sum.channels == 2 ? "stereo" : "mono",
                "-i", "fd:", "-af", fmt::format("volume={}", gain), "-sample_fmt", "s16", "-bitexact",
                "-f", "flac", "fd:"},
               Ffmpeg::Stream::kInput, mixed.flac);
  // clang-format on
  BinaryFile(sum.samples.number()).for_each_piece([&](std::string_view bytes) { coder.write(bytes); });
  coder.finish();
  return mixed;
}

void MixedSound::save(const Path& file) const {
  write_streamed_file(file, [&](std::ostream& stream) {
    BinaryFile(flac.number()).for_each_piece([&](std::string_view bytes) { stream << bytes; });
  });
}

std::string fit_sound(double delay_s, double seconds) {
  const std::int64_t length = std::llround(seconds * kSampleRate);
  const std::int64_t delay = std::min<std::int64_t>(std::llround(delay_s * kSampleRate), length);
  // The padding comes first, so that something is left where the whole sound lies before time 0.
  return fmt::format("apad,atrim=start_sample={},adelay=delays={}S:all=1,asetpts=N/SR/TB,atrim=end_sample={}",
                     std::max<std::int64_t>(-delay, 0), std::max<std::int64_t>(delay, 0), length);
}

std::string extract_sound(const Path& take, const TakeInfo& info, std::int64_t first, std::int64_t end) {
  std::vector<std::string> arguments = {"-f", "mp4", "-codec_whitelist", "h264,aac"};
  append(arguments, file_input(take));
  // The samples before time 0 only prime the decoder.
  const std::string filter =
      "atrim=start=0," + fit_sound(double(info.first_frame - first) / info.fps, double(end - first) / info.fps);
  append(arguments, {"-map", "0:a:0", "-af", filter, "-fflags", "+bitexact", "-f", "wav", "fd:"});
  const Descriptor wave = Descriptor::holding();
  Ffmpeg(fmt::format("read the sound of {}", take.string()), arguments, Ffmpeg::Stream::kInput, wave).finish();
  return wave.contents();
}

}  // namespace vrecon
