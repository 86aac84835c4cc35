#include "pipeline/run/take/run_sound.hpp"

#include "core/digest.hpp"

namespace vrecon {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StoredSound, source, source_stamp, is_of_recording, start_s, offset_s, seconds,
                                   is_silent, digest)

namespace {

constexpr const char* kSoundSamplesFile = "sound.flac";
constexpr const char* kSoundFactsFile = "sound.json";

std::uint64_t digest_of_source(const SoundSource& source) {
  const Path& file = source.file;
  std::error_code absent;
  const std::array<std::int64_t, 3> state = {int(source.clock), std::int64_t(file_size(file, absent)),
                                             last_write_time(file, absent).time_since_epoch().count()};
  return Digest().add(canonical(file, absent).string()).add(state).add(std::array{source.start_s}).value();
}

/// Returns the sound of a take file, at the frames that it belongs to. Returns nothing for any other file.
std::optional<SoundSource> sound_of_take(const Path& file) try {
  if (!is_regular_file(file)) return std::nullopt;
  const TakeInfo info = TakeReader(file).info();
  if (!info.has_sound) return std::nullopt;
  return SoundSource{.file = file, .clock = SoundClock::kAsStored, .start_s = double(info.first_frame) / info.fps};
} catch (const Error&) {
  return std::nullopt;
}

/// Returns what a sound was decoded from, for a run that has lost its copy. Throws an Error if that is gone too.
SoundSource unchanged_source_of(const StoredSound& sound, const RunJournal& journal) {
  SoundSource source{sound.source};
  if (digest_of_source(source) == sound.source_stamp) return source;
  throw Error("{} is missing or damaged, and cannot be made again from {}; expected the run's sound to be given again",
              (journal.folder() / kSoundSamplesFile).string(), sound.source)
      .about("audio");
}

}  // namespace

std::optional<StoredSound> StoredSound::load(const RunJournal& journal) {
  const std::optional<StoredSound> sound = journal.read<StoredSound>(kSoundFactsFile);
  const Path samples = journal.folder() / kSoundSamplesFile;
  return sound && exists(samples) && digest_of(BinaryFile(samples)) == sound->digest ? sound : std::nullopt;
}

Soundtrack StoredSound::for_take(const RunJournal& journal, const TakeInfo& take, std::vector<Warning>& notes) const {
  return place_sound({journal.folder() / kSoundSamplesFile, start_s + offset_s}, source, seconds, is_silent, take,
                     notes);
}

RunSound::RunSound(const Path& out, bool joins_run, const OutputOptions& options,
                   const std::optional<SoundSource>& recorded) {
  const RunJournal journal(out);
  const std::optional<StoredSound> earlier = joins_run ? journal.read<StoredSound>(kSoundFactsFile) : std::nullopt;
  const bool is_intact = earlier && StoredSound::load(journal);
  const std::optional<double> offset_ms = options.audio_offset_ms;
  std::optional<SoundSource> source;
  if (options.audio) {
    source = (offset_ms ? std::nullopt : sound_of_take(*options.audio)).value_or(SoundSource{*options.audio});
  } else if (recorded && (!earlier || earlier->is_of_recording)) {
    source = recorded;
  } else if (earlier && !is_intact) {
    source = unchanged_source_of(*earlier, journal);
  } else if (!earlier && joins_run) {
    source = sound_of_take(out / kTakeFile);
  }
  if (!source && !earlier && offset_ms.value_or(0) != 0)
    throw Error("the sound has an offset, but there is no sound").about("audio");

  const bool is_same = earlier && (!source || earlier->source_stamp == digest_of_source(*source));
  if (source && !(is_same && is_intact)) {
    const MixedSound& mixed = mixed_.emplace(mix_sound(source->file, source->clock));
    changed_ = {.source = absolute(source->file).string(),
                .source_stamp = digest_of_source(*source),
                .start_s = source->start_s + mixed.start_s,
                .seconds = mixed.seconds,
                .is_silent = mixed.is_silent,
                .digest = digest_of(BinaryFile(mixed.flac.number()))};
  } else if (options.audio || offset_ms) {
    changed_ = earlier;
  }
  if (!changed_) return;
  if (source)
    changed_->is_of_recording = options.audio ? false : earlier ? earlier->is_of_recording : recorded.has_value();
  if (earlier && (is_same || !options.audio)) changed_->offset_s = earlier->offset_s;
  if (offset_ms) changed_->offset_s = *offset_ms / 1000;
}

void RunSound::store(const RunJournal& journal) const {
  if (mixed_) mixed_->save(journal.folder() / kSoundSamplesFile);
  if (changed_) journal.write(kSoundFactsFile, *changed_);
}

}  // namespace vrecon
