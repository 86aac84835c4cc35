#include "run/report.hpp"

#include <fmt/format.h>

#include <vrecon/core/parallel.hpp>
#include <vrecon/core/statistics.hpp>
#include <vrecon/io/mesh_file.hpp>

namespace vrecon {
namespace {

constexpr std::string_view kOpening = "{\n \"format\": \"vrecon-report-";

double rounded(double value, double per_unit) { return std::round(value * per_unit) / per_unit; }

/// "3-5, 9" for these sorted numbers.
std::string describe_frames(const std::vector<std::int64_t>& numbers) {
  constexpr int kMostRuns = 8;
  std::string text;
  int runs = 0;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    if (++runs > kMostRuns) return fmt::format("{} and {} more", text, numbers.size() - first);
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ", ", numbers[first]);
    if (last > first) text += fmt::format("-{}", numbers[last]);
  }
  return text;
}

Json entry_of(const Record& record) {
  if (record.error) return {{"number", record.number}, {"mesh", nullptr}, {"error", *record.error}};
  double seconds = 0;
  for (const auto& [stage, time] : record.stages) seconds += time;
  return {{"number", record.number},
          {"mesh", or_null(record.mesh)},
          {"vertices", record.vertices},
          {"faces", record.faces},
          {"seconds", rounded(seconds, 1e4)},
          {"tracked_share", record.tracked_share ? Json(rounded(*record.tracked_share, 1e3)) : Json()},
          {"warnings", record.warnings}};
}

Json median_disagreement_mm(const Records& records, std::size_t camera) {
  std::vector<float> gaps_m;
  for (const auto& [number, record] : records) {
    const auto gap_m = camera < record.disagreement_m.size() ? record.disagreement_m[camera] : std::nullopt;
    if (gap_m) gaps_m.push_back(*gap_m);
  }
  return gaps_m.empty() ? Json() : Json(rounded(1000 * quantile(gaps_m, 0.5f), 100));
}

}  // namespace

FuseSummary summarize(const Records& records, const std::vector<std::string>& warnings) {
  FuseSummary summary{.frames = std::ssize(records), .warnings = warnings};
  std::map<std::string, std::vector<std::int64_t>> warned;
  std::vector<std::int64_t> before_gaps;
  for (const auto& [number, record] : records) {
    summary.meshes += int(record.mesh.has_value());
    summary.seconds += record.elapsed;
    if (record.error) summary.errors.push_back(fmt::format("frame {} is skipped: {}", number, *record.error));
    for (const std::string& warning : record.warnings) warned[warning].push_back(number);
    if (number != records.rbegin()->first && !records.contains(number + 1)) before_gaps.push_back(number);
  }
  for (const auto& [warning, numbers] : warned) {
    summary.warnings.push_back(
        fmt::format("{} (frame{} {})", warning, numbers.size() > 1 ? "s" : "", describe_frames(numbers)));
  }
  if (!before_gaps.empty())
    summary.warnings.push_back("the numbering has a gap after frame " + describe_frames(before_gaps));
  return summary;
}

RunReport::RunReport(const Rig& rig, Json options) : options_(std::move(options)) {
  options_["threads"] = thread_count();
  for (const Camera& camera : rig.cameras) cameras_.push_back(camera.name);
}

bool RunReport::is_own(const Path& file) { return file_starts_with(file, kOpening); }

void RunReport::add(const Survey& survey, double seconds) {
  for (std::size_t c = 0; c < survey.corrections_m.size(); ++c)
    corrections_[cameras_[c]] = rounded(1000 * survey.corrections_m[c], 100);
  const Eigen::Matrix3f turn = upright_from_world(survey.up);
  for (int row = 0; row < 3; ++row)
    upright_.push_back({rounded(turn(row, 0), 1e7), rounded(turn(row, 1), 1e7), rounded(turn(row, 2), 1e7)});
  survey_seconds_ = seconds;
}

void RunReport::write(const Path& file, const FuseSummary& summary, const Records& records) const {
  Json frames = Json::array(), stages = Json::object(), disagreement = Json::object();
  double reading = 0, writing = 0;
  for (const auto& [number, record] : records) {
    frames.push_back(entry_of(record));
    for (const auto& [stage, seconds] : record.stages) stages[stage] = stages.value(stage, 0.0) + seconds;
    reading += record.reading;
    writing += record.writing;
  }
  const auto per_frame = [&](Json sums) {
    for (Json& seconds : sums) seconds = rounded(seconds.get<double>() / double(summary.frames), 1e5);
    return sums;
  };
  for (std::size_t c = 0; c < cameras_.size(); ++c) disagreement[cameras_[c]] = median_disagreement_mm(records, c);
  const Json report = {{"format", "vrecon-report-1"},
                       {"vrecon", VRECON_VERSION},
                       {"options", options_},
                       {"meshes", summary.meshes},
                       {"seconds", rounded(summary.seconds, 1e3)},
                       {"survey_seconds", rounded(survey_seconds_, 1e3)},
                       {"stage_seconds_per_frame", per_frame(stages)},
                       {"overlapped_seconds_per_frame", per_frame({{"read", reading}, {"write", writing}})},
                       {"upright_from_world", upright_},
                       {"pose_correction_mm", corrections_},
                       {"disagreement_mm", disagreement},
                       {"warnings", summary.warnings},
                       {"errors", summary.errors},
                       {"frames", frames}};
  write_file(file, dump(report, 1) + "\n");
}

}  // namespace vrecon
