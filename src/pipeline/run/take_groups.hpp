#pragma once

#include "io/take/take_writer.hpp"
#include "pipeline/run/journal.hpp"

/// A take is tracked in groups of frames that know nothing of each other, so that it can be made in parts. Each group
/// is kept in a file in the journal's folder, which the records of its frames name, and take.mp4 is put together from
/// those files.
namespace vrecon {

/// A group ends before each frame whose number is a multiple of this. It also ends at a frame without a mesh, and where
/// a run's range does.
inline constexpr std::int64_t kGroupFrames = 25;

/// These are the first and the last frame of a group.
struct GroupSpan {
  std::int64_t first = 0, last = 0;

  auto operator<=>(const GroupSpan&) const = default;

  /// Returns the group's file, from the output folder.
  std::string file() const;

  /// Returns the group that a frame's record names, if it is a take's.
  static std::optional<GroupSpan> of(const Record& record);
};

/// Writes take.mp4 from all frames that the journal has, unless none has a mesh. `info` need not give the frames.
/// Returns whether it wrote it, and adds to `notes` what it had to leave out.
bool assemble_take(const Path& out, const RunJournal& journal, TakeInfo info, const std::optional<Soundtrack>& sound,
                   std::vector<std::string>& notes);

}  // namespace vrecon
