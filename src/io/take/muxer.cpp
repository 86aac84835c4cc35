#include "io/take/muxer.hpp"

namespace vrecon {
namespace {

std::vector<std::string> muxer_arguments(const TakeInfo& info, const std::optional<Soundtrack>& sound) {
  // A raw stream has no times of its own. They are counted from the rate on the side of the input, where FFmpeg sees
  // them and holds the video back for the sound. Otherwise all of the video would pile up in its memory.
  std::vector<std::string> arguments = {
      "-f",         "h264",
      "-framerate", fmt::format("{}", info.fps),
      "-bsf:v",     fmt::format("setts=ts=N/({0}*TB):duration=1/({0}*TB)", double(info.fps)),
      "-i",         "fd:"};
  if (sound) append(arguments, file_input(sound->file));
  append(arguments, {"-map", "0:v", "-c:v", "copy"});
  if (sound) {
    const double delay_s = sound->start_s - double(info.first_frame) / info.fps;
    append(arguments, {"-map", "1:a:0", "-af", fit_sound(delay_s, double(info.frame_count) / info.fps), "-c:a", "aac"});
    // Packets are written strictly in the order of their times, however late one stream is.
    append(arguments, {"-max_interleave_delta", "0"});
  }
  // Each keyframe opens a fragment, which counts its places from its own start so that boxes may be put between them.
  append(arguments, {"-map_metadata", "-1", "-map_chapters", "-1", "-fflags", "+bitexact", "-movflags",
                     "frag_keyframe+empty_moov+delay_moov+default_base_moof+skip_trailer", "-f", "mp4", "fd:"});
  return arguments;
}

std::vector<std::string> blank_pictures(const TakeInfo& info) {
  constexpr int kBlankFrames = 25;
  TextureEncoder encoder(info.texture_px, info.fps);
  for (int i = 0; i < kBlankFrames; ++i) encoder.add_blank();
  return encoder.finish();
}

/// Fills the gaps between a take's segments with empty ones. Both arguments must outlive the result.
SegmentSource without_gaps(const TakeInfo& info, const SegmentSource& segments) {
  return [&, blank = std::vector<std::string>()](const std::function<void(const CodedSegment&)>& visit) mutable {
    std::int64_t next = info.first_frame;
    const auto fill_until = [&](std::int64_t end) {
      while (next < end) {
        if (blank.empty()) blank = blank_pictures(info);
        CodedSegment empty{.first_frame = next, .pictures = blank};
        empty.end_before(end);
        visit(empty);
        next = empty.end_frame();
      }
    };
    segments([&](const CodedSegment& segment) {
      fill_until(segment.first_frame);
      visit(segment);
      next = segment.end_frame();
    });
    fill_until(info.first_frame + info.frame_count);
  };
}

/// Writes the take from FFmpeg's movie, with each segment's meshes before its fragment.
void interleave(std::ostream& file, const BinaryFile& movie, TakeHeader header, const SegmentSource& segments) {
  std::int64_t at = 0;
  for (const char* type : {"ftyp", "moov"}) header.movie_boxes += read_box(movie, at, type);
  file << header.encode();  // Reserves room for the header, whose entries are not known yet.
  std::size_t index = 0;
  segments([&](const CodedSegment& segment) {
    ByteWriter meshes;
    for (const std::string& mesh : segment.meshes) meshes.put_counted(mesh);
    std::string bytes = own_box(kMeshBoxName, meshes.bytes);
    for (const char* type : {"moof", "mdat"}) bytes += read_box(movie, at, type);
    header.segments.at(index++) = {std::uint32_t(segment.pictures.size()), std::uint32_t(bytes.size()),
                                   checksum_of(bytes)};
    file << bytes;
  });
  if (at != movie.size()) throw Error("FFmpeg made more fragments than the take has segments");
  file.seekp(0) << header.encode();
}

}  // namespace

void check_sound_offset(double offset_ms) {
  constexpr double kMostOffsetMs = 1e8;
  if (!(std::abs(offset_ms) < kMostOffsetMs))
    throw Error("the sound's offset is {:g} ms; expected less than a day", offset_ms).about("audio_offset_ms");
}

Soundtrack place_sound(Soundtrack sound, std::string_view source, double seconds, bool is_silent, const TakeInfo& take,
                       std::vector<Warning>& notes) {
  constexpr double kUnnoticedSilenceS = 1;
  const double take_start_s = double(take.first_frame) / take.fps, take_s = double(take.frame_count) / take.fps;
  const double from_s = sound.start_s - take_start_s, to_s = from_s + seconds;
  const double heard_s = std::min(to_s, take_s) - std::max(from_s, 0.0);
  if (is_silent) {
    notes.push_back({WarningCode::kSound, fmt::format("the sound of {} is only silence", source)});
  } else if (take_s - heard_s > std::min(kUnnoticedSilenceS, take_s / 2)) {
    notes.push_back(
        {WarningCode::kSound,
         fmt::format("the sound of {} misses {} of the take: it runs from {:.2f} to {:.2f} s, and the take from 0 to "
                     "{:.2f} s; check its offset",
                     source, heard_s > 0 ? "part" : "all", from_s, to_s, take_s)});
  }
  // A sound that lies far before the take is put just after it, which spares making the silence in between.
  sound.start_s = take_start_s + (heard_s > 0 ? from_s : take_s);
  return sound;
}

void check_ffmpeg() try {
  TextureEncoder encoder(kLeastTexturePx, 1);
  encoder.add_blank();
  encoder.finish();
} catch (const Error& error) {
  throw error.within("a take needs FFmpeg 8, built with x264");
}

void check_take_limits(float fps, std::int64_t frame_count) {
  constexpr float kLeastFps = 0.01f;  // A frame's duration has to fit into 32 bits of FFmpeg's clock.
  if (!(fps >= kLeastFps && fps <= kMostTakeFps))
    throw Error("the capture has {:g} frames a second; a take may have {:g} to {:g}", fps, kLeastFps, kMostTakeFps);
  if (frame_count > kMostTakeFrames)
    throw Error("the take spans {} frames; a take file holds at most {}", frame_count, kMostTakeFrames).about("frames");
}

void write_take(const Path& path, TakeInfo info, const SegmentSource& segments, const std::optional<Soundtrack>& sound,
                const std::function<void(const Path&)>& before_renaming) {
  check_take_limits(info.fps, info.frame_count);
  info.has_sound = sound.has_value();
  const SegmentSource all = without_gaps(info, segments);
  TakeHeader header{.info = info};
  const Descriptor movie = Descriptor::beside(path);
  Ffmpeg muxer("put the take together", muxer_arguments(info, sound), Ffmpeg::Stream::kInput, movie);
  all([&](const CodedSegment& segment) {
    for (const std::string& picture : segment.pictures) muxer.write(picture);
    header.segments.emplace_back();
  });
  muxer.finish();
  write_streamed_file(
      path, [&](std::ostream& file) { interleave(file, BinaryFile(movie.number()), header, all); }, before_renaming);
}

}  // namespace vrecon
