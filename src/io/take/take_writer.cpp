#include "io/take/take_writer.hpp"

#include <fstream>

namespace vrecon {
namespace {

using Arguments = std::vector<std::string>;

void append(Arguments& arguments, const Arguments& more) {
  arguments.insert(arguments.end(), more.begin(), more.end());
}

/// A playlist could make FFmpeg open other sources, so only files are allowed.
Arguments sound_input(const Path& file) { return {"-protocol_whitelist", "file", "-i", file_argument(file)}; }

/// Returns the filter that delays a sound, and cuts it or pads it with silence to fill `seconds` from time 0 on.
std::string fit_sound(double delay_s, double seconds) {
  return fmt::format(
      "asetpts=PTS+({:.6f})/TB,atrim=start=0,aresample=48000:async=1:first_pts=0:min_hard_comp=0.001,"
      "aformat=channel_layouts=mono|stereo,apad,atrim=end={:.6f}",
      delay_s, seconds);
}

Arguments muxer_arguments(const TakeInfo& info, const std::optional<Soundtrack>& sound) {
  // A raw stream has no times of its own, so they are counted from the rate.
  Arguments arguments = {"-f", "h264", "-framerate", fmt::format("{}", info.fps), "-i", "fd:"};
  if (sound) append(arguments, sound_input(sound->file));
  append(arguments, {"-map", "0:v", "-c:v", "copy", "-bsf:v", fmt::format("setts=ts=N/({}*TB)", info.fps)});
  if (sound) {
    const double delay_s = sound->start_s - double(info.first_frame) / info.fps;
    append(arguments, {"-map", "1:a:0", "-af", fit_sound(delay_s, double(info.frame_count) / info.fps), "-c:a", "aac"});
  }
  // Each keyframe opens a fragment, which counts its places from its own start so that boxes may be put between them.
  append(arguments, {"-map_metadata", "-1", "-map_chapters", "-1", "-fflags", "+bitexact", "-movflags",
                     "frag_keyframe+empty_moov+delay_moov+default_base_moof+skip_trailer", "-f", "mp4", "fd:"});
  return arguments;
}

/// This fills the gaps between a take's segments with empty ones.
class GaplessSegments {
 public:
  GaplessSegments(const TakeInfo& info, const SegmentSource& segments) : info_(info), segments_(segments) {}

  void for_each(const std::function<void(const CodedSegment&)>& visit) {
    std::int64_t next = info_.first_frame;
    const auto fill_until = [&](std::int64_t end) {
      while (next < end) {
        CodedSegment empty{.first_frame = next, .pictures = blank_pictures()};
        empty.end_before(end);
        visit(empty);
        next = empty.end_frame();
      }
    };
    segments_([&](const CodedSegment& segment) {
      fill_until(segment.first_frame);
      visit(segment);
      next = segment.end_frame();
    });
    fill_until(info_.first_frame + info_.frame_count);
  }

 private:
  const std::vector<std::string>& blank_pictures() {
    constexpr int kBlankFrames = 25;
    if (!blank_.empty()) return blank_;
    TextureEncoder encoder(info_.texture_px, info_.fps);
    for (int i = 0; i < kBlankFrames; ++i) encoder.add_blank();
    return blank_ = encoder.finish();
  }

  const TakeInfo& info_;
  const SegmentSource& segments_;
  std::vector<std::string> blank_;
};

/// Writes the take from FFmpeg's movie, with each segment's meshes before its fragment.
void interleave(std::ostream& file, const BinaryFile& movie, TakeHeader header, GaplessSegments& segments) {
  std::int64_t at = 0;
  for (const char* type : {"ftyp", "moov"}) header.movie_boxes += read_box(movie, at, type);
  file << header.encode();  // This keeps the room for the header, whose entries are not known yet.
  std::size_t index = 0;
  segments.for_each([&](const CodedSegment& segment) {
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

void check_take_can_be_written(int texture_px, const std::optional<Soundtrack>& sound) {
  check_video_texture_side(texture_px);
  TextureEncoder encoder(kLeastTexturePx, 1);
  encoder.add_blank();
  encoder.finish();
  if (!sound) return;
  Arguments arguments = sound_input(sound->file);
  append(arguments, {"-map", "0:a:0", "-frames:a", "1", "-f", "null", "-"});
  Ffmpeg(fmt::format("find sound in {}", sound->file.string()), arguments, Ffmpeg::Stream::kInput,
         Descriptor::holding())
      .finish();
}

void write_take(const Path& path, TakeInfo info, const SegmentSource& segments,
                const std::optional<Soundtrack>& sound) {
  if (info.frame_count > kMostTakeFrames)
    throw Error("the take spans {} frames; a take file holds at most {}", info.frame_count, kMostTakeFrames)
        .about("frames");
  info.has_sound = sound.has_value();
  GaplessSegments all(info, segments);
  TakeHeader header{.info = info};
  const Descriptor movie = Descriptor::beside(path);
  Ffmpeg muxer("put the take together", muxer_arguments(info, sound), Ffmpeg::Stream::kInput, movie);
  all.for_each([&](const CodedSegment& segment) {
    for (const std::string& picture : segment.pictures) muxer.write(picture);
    header.segments.emplace_back();
  });
  muxer.finish();
  write_streamed_file(path, [&](std::ostream& file) { interleave(file, BinaryFile(movie.number()), header, all); });
}

std::string extract_sound(const Path& take, const TakeInfo& info, std::int64_t first, std::int64_t end) {
  Arguments arguments = {"-f", "mp4", "-codec_whitelist", "h264,aac"};
  append(arguments, sound_input(take));
  const std::string filter = fit_sound(double(info.first_frame - first) / info.fps, double(end - first) / info.fps);
  append(arguments, {"-map", "0:a:0", "-af", filter, "-fflags", "+bitexact", "-f", "wav", "fd:"});
  const Descriptor wave = Descriptor::holding();
  Ffmpeg(fmt::format("read the sound of {}", take.string()), arguments, Ffmpeg::Stream::kInput, wave).finish();
  return wave.contents();
}

}  // namespace vrecon
