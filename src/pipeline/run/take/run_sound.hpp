#pragma once

#include "io/take/muxer.hpp"
#include "pipeline/run/journal.hpp"

/// A run's sound is decoded once, before its first frame, and kept in the journal's folder as sound.flac and
/// sound.json. So later parts of the run need not be told of it again, and the user's file may go.
namespace vrecon {

struct SoundSource {
  Path file;
  SoundClock clock = SoundClock::kFromFirstPacket;
  double start_s = 0;  ///< Time 0 in the file is this long after the capture's frame 0.
};

/// What sound.json holds.
struct StoredSound {
  std::string source;              ///< The file that it was decoded from.
  std::uint64_t source_stamp = 0;  ///< It changes if that file does, or its place in time.
  bool is_of_recording = false;
  double start_s = 0, offset_s = 0;  ///< It starts their sum after frame 0. The user chose the second.
  double seconds = 0;
  bool is_silent = false;
  std::uint64_t digest = 0;  ///< Of sound.flac.

  /// Returns the sound that a run has, unless that is missing or damaged.
  static std::optional<StoredSound> load(const RunJournal& journal);

  /// Returns the sound for a take of these frames, and adds to `notes` if it leaves much of that in silence.
  Soundtrack for_take(const RunJournal& journal, const TakeInfo& take, std::vector<Warning>& notes) const;
};

class RunSound {
 public:
  /// Takes the first that there is of: the options' sound, one that was given to an earlier call, the `recorded` one,
  /// and that of the folder's take. `joins_run` says whether the folder holds earlier calls of this run. Throws an
  /// Error if the sound cannot be read. It writes nothing into the folder.
  RunSound(const Path& out, bool joins_run, const OutputOptions& options, const std::optional<SoundSource>& recorded);

  /// Makes it the run's sound, if it is new. Hold the journal's Lock for it.
  void store(const RunJournal& journal) const;

 private:
  std::optional<StoredSound> changed_;
  std::optional<MixedSound> mixed_;  ///< There is none if only the offset changes.
};

}  // namespace vrecon
