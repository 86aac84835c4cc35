#include "pipeline/run/tally.hpp"

#include <algorithm>

namespace vrecon {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FrameNumbers, stretches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Occurrences::Cause, first_message, frames)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Occurrences, causes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UsdFrame, number, vertices, textured)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tally, frames, meshes, seconds, reading_seconds, writing_seconds, stage_seconds,
                                   warnings, errors, usd_clips, disagreement_counts)

namespace {

constexpr double kDisagreementStepsPerMm = 100;

}  // namespace

Tally::Tally(const Records& records) {
  for (const auto& [number, record] : records) add(record);
}

void Tally::add_stage_seconds(const std::vector<std::pair<std::string, double>>& more) {
  for (const auto& [stage, time] : more) {
    const auto known = std::ranges::find(stage_seconds, stage, &std::pair<std::string, double>::first);
    if (known == stage_seconds.end()) {
      stage_seconds.emplace_back(stage, time);
    } else {
      known->second += time;
    }
  }
}

void Tally::add(const Record& record) {
  frames.add({record.number, record.number});
  meshes += int(record.mesh.has_value());
  seconds += record.elapsed;
  reading_seconds += record.reading;
  writing_seconds += record.writing;
  add_stage_seconds(record.stages);
  for (const std::string& warning : record.warnings) warnings.add(record.number, warning);
  if (record.error) errors.add(record.number, *record.error);
  if (record.mesh && record.mesh->ends_with(".usda"))
    usd_clips.push_back({record.number, record.vertices, record.textured});
  disagreement_counts.resize(std::max(disagreement_counts.size(), record.disagreement_m.size()));
  for (std::size_t camera = 0; camera < record.disagreement_m.size(); ++camera) {
    if (const std::optional<float> gap_m = record.disagreement_m[camera])
      ++disagreement_counts[camera][std::llround(1000 * *gap_m * kDisagreementStepsPerMm)];
  }
}

void Tally::add(const Tally& later) {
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

std::optional<double> Tally::median_disagreement_mm(std::size_t camera) const {
  if (camera >= disagreement_counts.size()) return std::nullopt;
  std::int64_t total = 0, so_far = 0;
  for (const auto& [steps, count] : disagreement_counts[camera]) total += count;
  for (const auto& [steps, count] : disagreement_counts[camera]) {
    so_far += count;
    if (so_far > total / 2) return double(steps) / kDisagreementStepsPerMm;
  }
  return std::nullopt;
}

FuseSummary Tally::summarize(const std::vector<std::string>& notes) const {
  FuseSummary summary{.frames = frames.count(),
                      .meshes = meshes,
                      .seconds = seconds,
                      .warnings = notes,
                      .errors = errors.describe_as_errors()};
  std::ranges::copy(warnings.describe_as_warnings(), std::back_inserter(summary.warnings));
  FrameNumbers before_gaps;
  for (std::size_t i = 0; i + 1 < frames.stretches.size(); ++i)
    before_gaps.add({frames.stretches[i].second, frames.stretches[i].second});
  if (before_gaps.count() > 0)
    summary.warnings.push_back("the numbering has a gap after frame " + before_gaps.describe());
  return summary;
}

Json Tally::to_json() const { return *this; }

Tally Tally::from_json(const Json& json) { return json.get<Tally>(); }

}  // namespace vrecon
