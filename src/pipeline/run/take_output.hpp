#pragma once

#include "pipeline/run/run_sound.hpp"
#include "pipeline/run/take_groups.hpp"

namespace vrecon {

/// A run's take.mp4, which is put together anew from the groups and the sound whenever a call ends.
class TakeOutput {
 public:
  /// `info` need not give the frames. The groups were coded for `nominal_fps`. `all_numbers` are those of the whole
  /// capture's frames, if they are known, and must outlive this.
  TakeOutput(Path out, const TakeInfo& info, float nominal_fps, std::span<const std::int64_t> all_numbers,
             RunSound sound)
      : out_(std::move(out)),
        info_(info),
        nominal_fps_(nominal_fps),
        all_numbers_(all_numbers),
        sound_(std::move(sound)) {}

  std::int64_t capture_frames() const { return std::ssize(all_numbers_); }
  const RunSound& sound() const { return sound_; }

  /// Writes the take, unless no frame has a mesh, and returns whether it did. If the file that is there has anything
  /// that the new one lacks, `move_aside` is called first. Hold the journal's Lock for it.
  bool write(const RunJournal& journal, const std::function<void()>& move_aside, std::vector<std::string>& notes) const;

  /// Returns whether a folder's take.mp4 is one that vrecon wrote, even if it has been damaged since.
  static bool is_own(const Path& out);

 private:
  Path out_;
  TakeInfo info_;
  float nominal_fps_;
  std::span<const std::int64_t> all_numbers_;
  RunSound sound_;
};

}  // namespace vrecon
