#include "core/digest.hpp"
#include "io/page/playback.hpp"
#include "pipeline/run/sinks/run_sink.hpp"
#include "pipeline/run/take/run_sound.hpp"
#include "pipeline/run/take/take_groups.hpp"

namespace vrecon {

/// What the take that was written last was made of.
struct TakeManifest {  // NOLINT(misc-use-internal-linkage): the JSON library finds its functions by its namespace.
  std::uintmax_t size = 0;
  std::uint64_t digest = 0;
  Json timing;  ///< The rate and the sound.
  std::vector<GroupPiece> pieces;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GroupPiece, first, end, digest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TakeManifest, size, digest, timing, pieces)

namespace {

/// Returns whether the later take only adds frames to the earlier one, as each part of a run does.
bool extends(const TakeManifest& later, const TakeManifest& earlier) {
  return later.timing == earlier.timing && std::ranges::all_of(earlier.pieces, [&](const GroupPiece& piece) {
           const auto same = std::ranges::lower_bound(later.pieces, piece.first, {}, &GroupPiece::first);
           return same != later.pieces.end() && same->first == piece.first && same->end >= piece.end &&
                  same->digest == piece.digest;
         });
}

std::optional<SoundSource> recorded_sound(const FrameStore* store) {
  const std::optional<RecordedSound> sound = store != nullptr ? store->index().sound : std::nullopt;
  return sound ? std::optional(SoundSource{sound->file, SoundClock::kAsStored, sound->start_s}) : std::nullopt;
}

/// Returns how many frames the take will span, with those that earlier parts of the run have made.
std::int64_t span_of_take(const RunContext& context) {
  std::set<std::int64_t> ends;
  if (!context.numbers().empty()) ends = {context.numbers().front(), context.numbers().back()};
  const RunJournal& journal = context.folder.journal();
  if (const std::vector<std::int64_t> blocks = journal.blocks(); context.folder.joins_run() && !blocks.empty()) {
    for (const std::int64_t block : {blocks.front(), blocks.back()}) {
      for (const auto& [number, record] : journal.records(block)) ends.insert(number);
    }
  }
  return ends.empty() ? 0 : *ends.rbegin() - *ends.begin() + 1;
}

/// Writes a run's take.mp4, which is put together anew from the groups and the sound whenever a call ends. Its
/// constructor throws an Error for whatever would refuse the take then.
class TakeFileSink : public RunSink {
 public:
  explicit TakeFileSink(const RunContext& context) : RunSink(context) {
    folder_.files().check_free(out_ / kTakeFile);
    check_video_texture_side(texture_px_);
    check_take_limits(context.fps(), span_of_take(context));
    const auto sound =
        std::make_shared<const RunSound>(out_, folder_.joins_run(), context.options, recorded_sound(context.run.store));
    folder_.when_acquired([sound, &journal = folder_.journal()] { sound->store(journal); });
  }

  void finish(RunOutcome& outcome) override {
    constexpr double kNoticeableUnevennessS = 0.08;
    const FrameStore* store = context_.run.store;
    if (const double off_s = store != nullptr ? store->index().rate.unevenness_s : 0; off_s > kNoticeableUnevennessS) {
      outcome.notes.push_back(
          {WarningCode::kUnevenRate,
           fmt::format("the cameras' rate was uneven, so the take's frames are up to {:.2f} s from their true times, "
                       "and from any sound",
                       off_s)});
    }
    const std::int64_t recorded = outcome.whole.statistics().frames.count();
    if (recorded < std::ssize(context_.all_numbers()) && is_small_part(outcome.own.frames.count(), recorded)) {
      outcome.notes.push_back(
          {WarningCode::kIncompleteTake,
           fmt::format("{} is left as it was, for the last part of the take or a resumed run to renew", kTakeFile)});
    } else {
      outcome.has_new_take = write(outcome.notes);
    }
  }

 private:
  void move_aside() {
    folder_.files().check_free(out_ / kTakeFile);
    std::vector<Path> files = folder_.files().find_take_scripts();
    files.insert(files.end(), {out_ / kPlaybackPage, out_ / kTakeFile});
    std::erase_if(files, [&](const Path& file) { return !folder_.files().is_own(file); });
    folder_.move_aside(files, fmt::format("the new {} differs", kTakeFile));
  }

  /// Writes the take, unless no frame has a mesh, and returns whether it did. The file that is there is moved aside if
  /// it has anything that the new one lacks.
  bool write(std::vector<Warning>& notes) {
    const Path file = out_ / kTakeFile;
    const RunJournal& journal = folder_.journal();
    folder_.files().remove_temporaries_of(file);
    const TakeContents contents(out_, journal, context_.all_numbers(), notes);
    if (contents.pieces.empty()) {
      if (exists(file)) move_aside();
      return false;
    }
    const TakeInfo info{.fps = context_.fps(),
                        .first_frame = contents.first_frame,
                        .frame_count = contents.frame_count,
                        .texture_px = texture_px_,
                        .up = context_.run.survey.up,
                        .front = toward_first_camera(context_.run.rig)};
    TakeManifest manifest{.timing = {info.fps}, .pieces = contents.pieces};
    std::optional<Soundtrack> soundtrack;
    if (const std::optional<StoredSound> sound = StoredSound::load(journal)) {
      soundtrack = sound->for_take(journal, info, notes);
      manifest.timing = {info.fps, sound->digest, sound->start_s + sound->offset_s};
    }

    const auto make_room = [&](const Path& finished) {
      manifest.size = file_size(finished);
      manifest.digest = digest_of(BinaryFile(finished));
      if (!is_taken(file)) return;
      const std::uint64_t present = exists(file) ? digest_of(BinaryFile(file)) : 0;
      const std::optional<TakeManifest> earlier = journal.read<TakeManifest>(kTakeManifestFile);
      const bool is_extended = earlier && earlier->digest == present && extends(manifest, *earlier);
      if (present != manifest.digest && !is_extended) move_aside();
    };
    write_take(file, info, segments_of(out_, contents.pieces, info.texture_px, context_.run.rig.fps), soundtrack,
               make_room);
    journal.write(kTakeManifestFile, manifest);
    return true;
  }

  int texture_px_ = folder_.identity().take_texture_px;
};

}  // namespace

std::unique_ptr<RunSink> make_take_file_sink(const RunContext& context) {
  return std::make_unique<TakeFileSink>(context);
}

}  // namespace vrecon
