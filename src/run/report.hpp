#pragma once

#include <vrecon/fuse.hpp>

#include "run/record.hpp"

namespace vrecon {

/// `warnings` are those that concern no single frame.
FuseSummary summarize(const Records& records, const std::vector<std::string>& warnings);

/// report.json (docs/programs.md).
class RunReport {
 public:
  RunReport(const Rig& rig, Json options);

  /// Whether `write` wrote this file.
  static bool is_own(const Path& file);

  void add(const Survey& survey, double seconds);
  void write(const Path& file, const FuseSummary& summary, const Records& records) const;

 private:
  std::vector<std::string> cameras_;
  Json options_, corrections_ = Json::object(), upright_;
  double survey_seconds_ = 0;
};

}  // namespace vrecon
