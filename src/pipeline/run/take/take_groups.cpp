#include "pipeline/run/take/take_groups.hpp"

#include <charconv>

#include "core/digest.hpp"

namespace vrecon {
namespace {

constexpr std::string_view kGroupFolder = ".vrecon/groups/";

bool is_intact(const Path& out, const GroupPiece& piece) {
  const Path file = out / piece.group.file();
  return exists(file) && Digest().add(read_file(file)).value() == piece.digest;
}

/// When a group's file was last written, and with which bytes.
struct GroupVersion {
  std::int64_t written_ns = 0;
  std::uint64_t digest = 0;

  auto operator<=>(const GroupVersion&) const = default;
};

using GroupVersions = std::map<GroupSpan, GroupVersion>;

GroupVersions latest_versions(const RunJournal& journal) {
  GroupVersions versions;
  for (const std::int64_t block : journal.blocks()) {
    for (const auto& [number, record] : journal.records(block)) {
      if (const std::optional<GroupSpan> group = GroupSpan::of(record))
        versions[*group] = std::max(versions[*group], {record.written_ns, record.digests.at(group->file())});
    }
  }
  return versions;
}

/// Returns whether a group that was made after this record shows its frame.
bool is_superseded(const Record& record, const GroupVersions& versions) {
  const std::optional<GroupSpan> own = GroupSpan::of(record);
  return std::any_of(versions.lower_bound({record.number - kMostSegmentFrames, 0}),
                     versions.upper_bound({record.number, std::numeric_limits<std::int64_t>::max()}),
                     [&](const auto& entry) {
                       const auto& [group, version] = entry;
                       return group != own && group.last >= record.number && version.written_ns > record.written_ns;
                     });
}

}  // namespace

std::string GroupSpan::file() const { return fmt::format("{}{}-{}", kGroupFolder, first, last); }

std::optional<GroupSpan> GroupSpan::of(const Record& record) {
  const auto file = record.digests.lower_bound(std::string(kGroupFolder));
  if (file == record.digests.end() || !file->first.starts_with(kGroupFolder)) return std::nullopt;
  GroupSpan span;
  const char* end = file->first.data() + file->first.size();
  const char* dash = std::from_chars(file->first.data() + kGroupFolder.size(), end, span.first).ptr;
  if (dash != end) std::from_chars(dash + 1, end, span.last);
  const bool is_sound = span.first <= record.number && record.number <= span.last && span.first >= 0 &&
                        span.last - span.first < kMostSegmentFrames && record.digests.contains(span.file());
  return is_sound ? std::optional(span) : std::nullopt;
}

TakeContents::TakeContents(const Path& out, const RunJournal& journal, std::span<const std::int64_t> all_numbers,
                           std::vector<Warning>& notes) {
  const GroupVersions versions = latest_versions(journal);
  // A piece also takes the lost frames beside it that its group shows, up to the nearest frame that has a result.
  std::int64_t free_from = 0;
  for (const std::int64_t block : journal.blocks()) {
    for (const auto& [number, record] : journal.records(block)) {
      if (frame_count == 0) first_frame = number;
      frame_count = number - first_frame + 1;
      const bool is_deleted = !all_numbers.empty() && !std::ranges::binary_search(all_numbers, number);
      if (record.error || (is_deleted && is_superseded(record, versions))) continue;
      const std::optional<GroupSpan> group = GroupSpan::of(record);
      // Another part of the run may have added this record just now.
      if (group && !versions.contains(*group)) continue;
      if (!pieces.empty() && pieces.back().end > number && pieces.back().group == group) continue;
      if (!pieces.empty()) {
        pieces.back().end = std::min(pieces.back().end, number);
        free_from = std::max(free_from, pieces.back().end);
      }
      if (group)
        pieces.push_back(
            {.first = std::max({group->first, free_from, first_frame}), .end = group->last + 1, .group = *group});
      free_from = number + 1;
    }
  }
  if (!pieces.empty()) pieces.back().end = std::min(pieces.back().end, first_frame + frame_count);

  for (GroupPiece& piece : pieces) piece.digest = versions.at(piece.group).digest;
  std::erase_if(pieces, [&](const GroupPiece& piece) {
    if (is_intact(out, piece)) return false;
    notes.push_back(
        {WarningCode::kIncompleteTake,
         fmt::format("frames {} to {} are empty in {}, since {} is missing or damaged; resume the take to mend them",
                     piece.first, piece.end - 1, kTakeFile, (out / piece.group.file()).string())});
    return true;
  });
}

SegmentSource segments_of(const Path& out, std::span<const GroupPiece> pieces, int texture_px, float fps) {
  return [=](const std::function<void(const CodedSegment&)>& visit) {
    for (const GroupPiece& piece : pieces) {
      const std::string bytes = read_file(out / piece.group.file());
      if (Digest().add(bytes).value() != piece.digest)
        throw Error("{} changed while {} was written", piece.group.file(), kTakeFile);
      for (CodedSegment& segment : decode_segments(bytes)) {
        if (segment.end_frame() <= piece.first || segment.first_frame >= piece.end) continue;
        segment.end_before(piece.end);
        segment.start_at(piece.first, texture_px, fps);
        visit(segment);
      }
    }
  };
}

}  // namespace vrecon
