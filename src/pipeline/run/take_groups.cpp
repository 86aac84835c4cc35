#include "pipeline/run/take_groups.hpp"

#include <charconv>

#include "core/digest.hpp"

namespace vrecon {
namespace {

constexpr std::string_view kGroupFolder = ".vrecon/groups/";

bool is_intact(const Path& out, const GroupPiece& piece) {
  const Path file = out / piece.group.file();
  return exists(file) && Digest().add(read_file(file)).value() == piece.digest;
}

}  // namespace

std::string GroupSpan::file() const { return fmt::format("{}{}-{}", kGroupFolder, first, last); }

std::optional<GroupSpan> GroupSpan::of(const Record& record) {
  if (!record.mesh || !record.mesh->starts_with(kGroupFolder)) return std::nullopt;
  GroupSpan span;
  const char* end = record.mesh->data() + record.mesh->size();
  const char* dash = std::from_chars(record.mesh->data() + kGroupFolder.size(), end, span.first).ptr;
  if (dash != end) std::from_chars(dash + 1, end, span.last);
  const bool is_sound = span.first <= record.number && record.number <= span.last && span.first >= 0 &&
                        span.last - span.first < kMostSegmentFrames && record.digests.contains(span.file());
  return is_sound ? std::optional(span) : std::nullopt;
}

TakeContents::TakeContents(const Path& out, const RunJournal& journal, std::vector<std::string>& notes) {
  // A piece also takes the lost frames beside it that its group shows, up to the nearest frame that has a result.
  std::map<GroupSpan, std::pair<std::int64_t, std::uint64_t>> latest_digests;  // Each comes after its record's time.
  std::int64_t free_from = 0;
  for (const std::int64_t block : journal.blocks()) {
    for (const auto& [number, record] : journal.records(block)) {
      if (frame_count == 0) first_frame = number;
      frame_count = number - first_frame + 1;
      if (record.error) continue;
      const std::optional<GroupSpan> group = GroupSpan::of(record);
      if (group)
        latest_digests[*group] =
            std::max(latest_digests[*group], {record.written_ns, record.digests.at(group->file())});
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

  for (GroupPiece& piece : pieces) piece.digest = latest_digests.at(piece.group).second;
  std::erase_if(pieces, [&](const GroupPiece& piece) {
    if (is_intact(out, piece)) return false;
    notes.push_back(
        fmt::format("frames {} to {} are empty in {}, since {} is missing or damaged; resume the take to mend them",
                    piece.first, piece.end - 1, kTakeFile, (out / piece.group.file()).string()));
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
