#include "pipeline/run/overview.hpp"

#include <fmt/ranges.h>

#include "core/digest.hpp"
#include "io/page/playback.hpp"
#include "pipeline/run/take/take_groups.hpp"

namespace vrecon {
namespace {

constexpr const char* kOverviewFile = "overview.txt";
constexpr std::string_view kReportSeparator = ",\n  ";

std::string_view cut_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

/// An overview's first line. It no longer fits if the block has gained a record, or the rest of the file is damaged.
std::string seal_of(std::string_view contents, std::uintmax_t journal_bytes) {
  constexpr int kLayout = 2;  // Raise it when what an overview holds changes.
  return fmt::format("{} {} {} {:016x}", VRECON_VERSION, kLayout, journal_bytes, Digest().add(contents).value());
}

std::string report_entry(const Record& record) {
  if (record.error) return dump({{"number", record.number}, {"mesh", nullptr}, {"error", *record.error}});
  double seconds = 0;
  for (const auto& [stage, time] : record.stages) seconds += time;
  const std::optional<GroupSpan> group = GroupSpan::of(record);
  return dump({{"number", record.number},
               {"mesh", group && record.mesh == group->file() ? Json(kTakeFile) : Json(record.mesh)},
               {"vertices", record.vertices},
               {"faces", record.faces},
               {"seconds", rounded(seconds, 1e4)},
               {"tracked_share", record.tracked_share ? Json(rounded(*record.tracked_share, 1e3)) : Json()},
               {"warnings", texts_of(record.warnings)}});
}

/// Returns the seal, the statistics and the page's entries, a line each, and then the report's entries.
std::string make_overview(const Path& out, Records records, std::uintmax_t journal_bytes) {
  std::erase_if(records, [&](const auto& entry) { return entry.second.mesh && !exists(out / *entry.second.mesh); });
  std::vector<std::string> for_page, for_report;
  for (const auto& [number, record] : records) {
    const std::vector<std::string> notes = record.error ? std::vector{*record.error} : texts_of(record.warnings);
    for_page.push_back(playback_entry(number, record.mesh.has_value(), notes));
    for_report.push_back(report_entry(record));
  }
  const std::string contents = fmt::format("{}\n{}\n{}", dump(RunStatistics(records)), fmt::join(for_page, ","),
                                           fmt::join(for_report, kReportSeparator));
  return seal_of(contents, journal_bytes) + "\n" + contents;
}

std::string overview_of(const Path& out, const RunJournal& journal, std::int64_t block, bool is_own) {
  const Path file = journal.block_folder(block) / kOverviewFile;
  const std::uintmax_t journal_bytes = journal.size_of(block);
  if (!is_own && exists(file)) {
    std::string text = read_file(file);
    std::string_view contents = text;
    const std::string_view seal = cut_line(contents);
    if (seal == seal_of(contents, journal_bytes)) return text;
  }
  std::string text = make_overview(out, journal.records(block), journal_bytes);
  write_file(file, text);
  return text;
}

}  // namespace

RunOverview::RunOverview(const Path& out, const RunJournal& journal, const std::set<std::int64_t>& own_blocks) {
  for (const std::int64_t block : journal.blocks())
    texts_.push_back(overview_of(out, journal, block, own_blocks.contains(block)));
  for (std::string_view text : texts_) {
    cut_line(text);
    statistics_.add(Json::parse(cut_line(text)).get<RunStatistics>());
    const std::string_view for_page = cut_line(text);
    if (for_page.empty()) continue;
    if (!page_entries_.empty()) {
      page_entries_.emplace_back(",");
      report_entries_.push_back(kReportSeparator);
    }
    page_entries_.push_back(for_page);
    report_entries_.push_back(text);
  }
}

}  // namespace vrecon
