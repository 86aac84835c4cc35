#pragma once

#include "io/take/muxer.hpp"
#include "pipeline/run/journal.hpp"
#include "pipeline/take/segment_coder.hpp"

/// A take is tracked in groups of frames that know nothing of each other, so that it can be made in parts. Each group
/// is kept in a file in the journal's folder, which the records of its frames name, and take.mp4 is put together from
/// those files.
namespace vrecon {

/// The first and the last frame that a group shows. It also ends at a frame with nobody in it, and where a run's range
/// does. These include the lost frames that it stands in for.
struct GroupSpan {
  std::int64_t first = 0, last = 0;

  auto operator<=>(const GroupSpan&) const = default;

  /// Returns the group's file, from the output folder.
  std::string file() const;

  static std::optional<GroupSpan> of(const Record& record);
};

/// The frames from `first` up to, but without, `end`, which a take has from one group.
struct GroupPiece {
  std::int64_t first = 0, end = 0;
  GroupSpan group;
  std::uint64_t digest = 0;  ///< Of the group's file.
};

/// Where a take's frames come from. Each is from the group that made it last, so ranges may overlap in any way.
struct TakeContents {
  std::int64_t first_frame = 0, frame_count = 0;
  std::vector<GroupPiece> pieces;  ///< In order. The frames between them are empty.

  /// Leaves out the groups whose files are missing or damaged, and says so in `notes`. `all_numbers` are those of the
  /// capture's frames, if they are known.
  TakeContents(const Path& out, const RunJournal& journal, std::span<const std::int64_t> all_numbers,
               std::vector<Warning>& notes);
};

/// Returns the segments of these pieces, which must outlive the result. `fps` is the rate that they were coded for.
SegmentSource segments_of(const Path& out, std::span<const GroupPiece> pieces, int texture_px, float fps);

}  // namespace vrecon
