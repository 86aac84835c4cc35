#include "pipeline/run/take_groups.hpp"

#include <charconv>
#include <set>

#include "core/digest.hpp"

namespace vrecon {
namespace {

constexpr std::string_view kGroupFolder = ".vrecon/groups/";

/// Returns the group's segments, unless its file is missing or has changed.
std::optional<std::vector<CodedSegment>> read_group(const Path& out, const GroupSpan& group, std::uint64_t digest) {
  if (!exists(out / group.file())) return std::nullopt;
  const std::string bytes = read_file(out / group.file());
  if (Digest().add(bytes).value() != digest) return std::nullopt;
  return decode_segments(bytes);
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
                        span.last - span.first < kGroupFrames && record.digests.contains(span.file());
  return is_sound ? std::optional(span) : std::nullopt;
}

bool assemble_take(const Path& out, const RunJournal& journal, TakeInfo info, const std::optional<Soundtrack>& sound,
                   std::vector<std::string>& notes) {
  std::map<GroupSpan, std::uint64_t> digests;
  std::optional<GroupSpan> whole;
  for (const std::int64_t block : journal.blocks()) {
    for (const auto& [number, record] : journal.records(block)) {
      whole = {whole ? whole->first : number, number};
      if (const std::optional<GroupSpan> group = GroupSpan::of(record))
        digests[*group] = record.digests.at(group->file());
    }
  }

  // Where ranges overlapped, a group is cut short for the next one. It cannot go on after one that lies within it.
  std::vector<GroupSpan> groups;
  for (const auto& [group, digest] : digests) {
    if (!groups.empty() && group.last < groups.back().last) {
      notes.push_back(
          fmt::format("{} keeps frames {} to {} as they were first made; resume the whole take to renew them",
                      kTakeFile, group.first, group.last));
    } else {
      groups.push_back(group);
    }
  }
  if (groups.empty() || !whole) return false;
  info.first_frame = std::min(whole->first, groups.front().first);
  info.frame_count = std::max(whole->last, groups.back().last) - info.first_frame + 1;

  std::set<GroupSpan> lost;
  const auto visit_segments = [&](const auto& visit) {
    for (std::size_t g = 0; g < groups.size(); ++g) {
      std::optional segments = read_group(out, groups[g], digests.at(groups[g]));
      if (!segments) lost.insert(groups[g]);
      for (CodedSegment& segment : std::move(segments).value_or(std::vector<CodedSegment>())) {
        if (g + 1 < groups.size()) segment.end_before(groups[g + 1].first);
        if (!segment.pictures.empty()) visit(segment);
      }
    }
  };
  write_take(out / kTakeFile, info, visit_segments, sound);
  for (const GroupSpan& group : lost) {
    notes.push_back(fmt::format("frames {} to {} are empty in {}, since {} is damaged; resume the take to mend them",
                                group.first, group.last, kTakeFile, (out / group.file()).string()));
  }
  return true;
}

}  // namespace vrecon
