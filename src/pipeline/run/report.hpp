#pragma once

#include "pipeline/run/tally.hpp"

namespace vrecon {

/// report.json (docs/programs.md).
class RunReport {
 public:
  /// `fps` is the cameras' true rate.
  RunReport(const Rig& rig, float fps, const FuseJob& job);

  /// Returns whether a folder has a report that `write` wrote, whatever has been done to its layout since.
  static bool is_own(const Path& folder);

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
