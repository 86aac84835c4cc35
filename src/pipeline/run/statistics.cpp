#include "pipeline/run/statistics.hpp"

#include <algorithm>

namespace vrecon {

namespace {

constexpr double kDisagreementStepsPerMm = 100;

}  // namespace

RunStatistics::RunStatistics(const Records& records) {
  for (const auto& [number, record] : records) add(record);
}

void RunStatistics::add_stage_seconds(const std::vector<std::pair<std::string, double>>& more) {
  for (const auto& [stage, time] : more) {
    const auto known = std::ranges::find(stage_seconds, stage, &std::pair<std::string, double>::first);
    if (known == stage_seconds.end()) {
      stage_seconds.emplace_back(stage, time);
    } else {
      known->second += time;
    }
  }
}

void RunStatistics::add(const Record& record) {
  frames.add({record.number, record.number});
  meshes += int(record.mesh.has_value());
  seconds += record.elapsed;
  reading_seconds += record.reading;
  writing_seconds += record.writing;
  add_stage_seconds(record.stages);
  for (const Warning& warning : record.warnings) warnings.add(record.number, warning);
  if (record.error) errors.add(record.number, skipped_frame(*record.error));
  if (std::ranges::any_of(record.files, [](const auto& file) { return file.first.ends_with(".usda"); }))
    usd_clips.push_back({record.number, record.vertices, record.textured});
  disagreement_counts.resize(std::max(disagreement_counts.size(), record.disagreement_m.size()));
  for (std::size_t camera = 0; camera < record.disagreement_m.size(); ++camera) {
    if (const std::optional<float> gap_m = record.disagreement_m[camera])
      ++disagreement_counts[camera][std::llround(1000 * *gap_m * kDisagreementStepsPerMm)];
  }
}

void RunStatistics::add(const RunStatistics& later) {
  frames.add(later.frames);
  meshes += later.meshes;
  seconds += later.seconds;
  reading_seconds += later.reading_seconds;
  writing_seconds += later.writing_seconds;
  add_stage_seconds(later.stage_seconds);
  warnings.add(later.warnings);
  errors.add(later.errors);
  usd_clips.insert(usd_clips.end(), later.usd_clips.begin(), later.usd_clips.end());
  disagreement_counts.resize(std::max(disagreement_counts.size(), later.disagreement_counts.size()));
  for (std::size_t camera = 0; camera < later.disagreement_counts.size(); ++camera) {
    for (const auto& [steps, count] : later.disagreement_counts[camera]) disagreement_counts[camera][steps] += count;
  }
}

std::optional<double> RunStatistics::median_disagreement_mm(std::size_t camera) const {
  if (camera >= disagreement_counts.size()) return std::nullopt;
  std::int64_t total = 0, so_far = 0;
  for (const auto& [steps, count] : disagreement_counts[camera]) total += count;
  for (const auto& [steps, count] : disagreement_counts[camera]) {
    so_far += count;
    if (so_far > total / 2) return double(steps) / kDisagreementStepsPerMm;
  }
  return std::nullopt;
}

FuseSummary RunStatistics::summarize(const std::vector<Warning>& notes) const {
  FuseSummary summary{.frames = frames.count(), .meshes = meshes, .seconds = seconds, .warnings = notes};
  std::ranges::copy(errors.describe(), std::back_inserter(summary.errors));
  std::ranges::copy(warnings.describe(), std::back_inserter(summary.warnings));
  FrameNumbers before_gaps;
  for (std::size_t i = 0; i + 1 < frames.stretches.size(); ++i)
    before_gaps.add({frames.stretches[i].second, frames.stretches[i].second});
  if (before_gaps.count() > 0)
    summary.warnings.push_back(
        {WarningCode::kFrameGap, "the numbering has a gap after frame " + before_gaps.describe()});
  return summary;
}

}  // namespace vrecon
