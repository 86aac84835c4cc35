#pragma once

#include <set>

#include "pipeline/run/journal.hpp"
#include "pipeline/run/statistics.hpp"

namespace vrecon {

/// What the report and the page need to know about all frames of a run, whichever process made them.
///
/// Each block of the journal keeps its share of this in a file, ready to be copied. So a part of a long capture parses
/// and formats only the records of its own blocks.
class RunOverview {
 public:
  /// Renews the `own_blocks`, and any that others have added to. Hold the journal's Lock for it.
  RunOverview(const Path& out, const RunJournal& journal, const std::set<std::int64_t>& own_blocks);
  RunOverview(const RunOverview&) = delete;
  RunOverview& operator=(const RunOverview&) = delete;

  const RunStatistics& statistics() const { return statistics_; }

  /// These return pieces of text which together list all frames, with commas between them.
  std::span<const std::string_view> report_entries() const { return report_entries_; }
  std::span<const std::string_view> page_entries() const { return page_entries_; }

 private:
  std::vector<std::string> texts_;
  RunStatistics statistics_;
  std::vector<std::string_view> report_entries_, page_entries_;
};

}  // namespace vrecon
