#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <vrecon/core/error.hpp>
#include <vrecon/fuse.hpp>

namespace vrecon {

/// "3-5, 9" for these sorted numbers.
std::string describe_frames(const std::vector<std::int64_t>& numbers);

/// Gathers what report.json says about a run.
class RunReport {
 public:
  RunReport(const Rig& rig, const ReconstructorOptions& options);

  /// Whether `write` wrote this file.
  static bool is_own(const Path& file);

  void add(const Survey& survey, double seconds);
  void add(const FrameResult& result);
  void add_error(std::int64_t number, const std::string& error);
  void add_warning(const std::string& warning) { run_warnings_.push_back(warning); }

  /// Counts time that was spent beside the computing.
  void add_overlapped(const std::string& stage, double seconds) { overlapped_[stage] += seconds; }

  FuseSummary summary() const;

  /// `stopped_by` is the error that ended the run early, if one did.
  void write(const Path& file, const std::optional<std::string>& stopped_by = {}) const;

 private:
  using Json = nlohmann::ordered_json;

  Stopwatch clock_;
  std::vector<std::string> cameras_, run_warnings_, errors_;
  Json options_, stages_ = Json::object(), corrections_ = Json::object();
  double survey_seconds_ = 0;
  std::map<std::string, double> overlapped_;
  std::map<std::string, std::vector<std::int64_t>> frame_warnings_;
  std::map<std::int64_t, Json> frames_;
  std::vector<std::vector<float>> disagreements_m_;
  std::int64_t meshes_ = 0;
};

}  // namespace vrecon
