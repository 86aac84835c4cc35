#include <vrecon/take/writer.hpp>

#include "io/take/muxer.hpp"
#include "pipeline/take/segment_coder.hpp"

namespace vrecon {
namespace {

Vec3 unit_vector(const Vec3& direction, const char* name) {
  if (!std::isnormal(direction.norm())) throw Error("{} is 0 or not finite; expected a direction", name);
  return direction.normalized();
}

void check_replaceable(const Path& path) {
  if (is_taken(path) && !(is_regular_file(path) && is_take_file(path)))
    throw Error("{} is not a take and would be overwritten; choose another name", path.string());
}

/// A file that is removed with the object.
struct ScratchFile {
  Path path;

  ~ScratchFile() {
    std::error_code absent;
    std::filesystem::remove(path, absent);
  }
};

}  // namespace

/// Finished segments wait in a file without a name, until the take is put together.
class TakeWriter::State {
 public:
  State(Path path, const TakeWriterOptions& options)
      : path_(std::move(path)),
        options_(options),
        tracker_(options.take),
        info_{.fps = options.fps,
              .texture_px = options.take.texture_px,
              .up = unit_vector(options.up, "up"),
              .front = unit_vector(options.front, "front")} {
    check_replaceable(path_);
    check_take_limits(options.fps, 0);
    check_video_texture_side(info_.texture_px);
    check_sound_offset(options.audio_offset_ms);
    if (!options.audio && options.audio_offset_ms != 0)
      throw Error("the sound has an offset, but there is no sound").about("audio");
    check_ffmpeg();
    if (options.audio) sound_.emplace(mix_sound(*options.audio, SoundClock::kFromFirstPacket));
  }

  const Path& path() const { return path_; }

  /// Null stands for a frame with nobody in it.
  void add(const Painter* frame) {
    const std::int64_t number = info_.frame_count;
    check_take_limits(info_.fps, number + 1);
    if (frame == nullptr) {
      end_segment();
      tracker_.forget();
    } else {
      if (tracker_.add(*frame, /*as_keyframe=*/!coder_ || number % kGroupFrames == 0)) end_segment();
      SegmentCoder& coder = coder_ ? *coder_ : coder_.emplace(number, tracker_.mesh(), tracker_.texture(), info_.fps);
      coder.add(tracker_.mesh(), tracker_.texture());
    }
    ++info_.frame_count;
  }

  std::vector<Warning> write() {
    end_segment();
    if (segment_sizes_.empty()) throw Error("no frame has a mesh, so {} is not written", path_.string());
    std::vector<Warning> warnings;
    std::optional<Soundtrack> soundtrack;
    const ScratchFile samples{temporary_name(path_)};
    if (sound_) {
      sound_->save(samples.path);
      soundtrack =
          place_sound({samples.path, sound_->start_s + options_.audio_offset_ms / 1000},
                      options_.audio.value_or("").string(), sound_->seconds, sound_->is_silent, info_, warnings);
    }
    const BinaryFile stored(segments_.number());
    const auto segments = [&](const std::function<void(const CodedSegment&)>& visit) {
      for (std::int64_t at = 0; const std::int64_t size : segment_sizes_)
        visit(decode_segments(stored.read(std::exchange(at, at + size), size)).front());
    };
    write_take(path_, info_, segments, soundtrack, [&](const Path& /*finished*/) { check_replaceable(path_); });
    return warnings;
  }

 private:
  void end_segment() {
    if (!coder_) return;
    const std::string bytes = encode_segments(std::array{coder_->finish()});
    coder_.reset();
    segments_.append(bytes);
    segment_sizes_.push_back(std::ssize(bytes));
  }

  Path path_;
  TakeWriterOptions options_;
  TakeTracker tracker_;
  TakeInfo info_;
  std::optional<MixedSound> sound_;
  std::optional<SegmentCoder> coder_;
  Descriptor segments_ = Descriptor::beside(path_);
  std::vector<std::int64_t> segment_sizes_;
};

TakeWriter::TakeWriter(Path path, const TakeWriterOptions& options)
    : state_(std::make_unique<State>(std::move(path), options)) {}

TakeWriter::~TakeWriter() {
  try {
    if (state_ && !is_taken(state_->path())) state_->write();
  } catch (...) {  // NOLINT(bugprone-empty-catch): a destructor has nobody to tell.
  }
}

TakeWriter::State& TakeWriter::state() {
  if (!state_) throw Error("the take is finished; expected a new TakeWriter");
  return *state_;
}

void TakeWriter::add(const Mesh& mesh, const Texture& texture) {
  if (mesh.faces.empty()) return state().add(nullptr);
  add(Painter(mesh, texture));
}

void TakeWriter::add(const Painter& frame) { state().add(&frame); }

std::vector<Warning> TakeWriter::finish() {
  std::vector<Warning> warnings = state().write();
  state_.reset();
  return warnings;
}

}  // namespace vrecon
