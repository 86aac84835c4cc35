#pragma once

#include "pipeline/run/tally.hpp"

namespace vrecon {

/// report.json (docs/programs.md).
class RunReport {
 public:
  RunReport(const Rig& rig, Json options);

  /// Returns whether `write` wrote this file.
  static bool is_own(const Path& file);

  /// Returns a frame's entry in the list "frames".
  static std::string entry_of(const Record& record);

  void add(const Survey& survey, double seconds);

  /// `entries` holds all frames' entries, with commas between them, in any number of pieces.
  void write(const Path& file, const FuseSummary& summary, const Tally& tally,
             std::span<const std::string_view> entries) const;

 private:
  std::vector<std::string> cameras_;
  Json options_, color_corrections_ = Json::object(), corrections_ = Json::object(), upright_;
  float fps_;
  double survey_seconds_ = 0;
};

}  // namespace vrecon
