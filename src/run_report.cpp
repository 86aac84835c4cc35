#include "run_report.hpp"

#include <vrecon/core/parallel.hpp>
#include <vrecon/core/statistics.hpp>
#include <vrecon/io/capture_folder.hpp>

namespace vrecon {
namespace {

constexpr std::string_view kOpening = "{\n \"format\": \"vrecon-report-";

double rounded(double value, double per_unit) { return std::round(value * per_unit) / per_unit; }

}  // namespace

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

RunReport::RunReport(const Rig& rig, const ReconstructorOptions& options)
    : options_({{"window", options.window},
                {"look_ahead", options.look_ahead},
                {"surface", options.surface == SurfaceMethod::kTsdf ? "tsdf" : "network"},
                {"color", options.color == ColorMethod::kBlend ? "blend" : "network"},
                {"voxel_mm", rounded(1000 * options.voxel_m, 1e3)},
                {"refine_poses", options.refine_poses},
                {"device", "cpu"},
                {"threads", thread_count()}}),
      disagreements_m_(rig.cameras.size()) {
  for (const Camera& camera : rig.cameras) cameras_.push_back(camera.name);
}

bool RunReport::is_own(const Path& file) { return file_starts_with(file, kOpening); }

void RunReport::add(const Survey& survey, double seconds) {
  for (std::size_t c = 0; c < cameras_.size(); ++c)
    corrections_[cameras_[c]] = rounded(1000 * survey.corrections_m[c], 100);
  for (const std::string& warning : survey.warnings) add_warning(warning);
  survey_seconds_ = seconds;
}

void RunReport::add(const FrameResult& result) {
  if (result.error) {
    add_error(result.number, *result.error);
    return;
  }
  const bool made = !result.mesh.faces.empty();
  meshes_ += int(made);
  for (const std::string& warning : result.warnings) frame_warnings_[warning].push_back(result.number);
  double seconds = 0;
  for (const StageTime& time : result.times) {
    stages_[time.stage] = stages_.value(time.stage, 0.0) + time.seconds;
    seconds += time.seconds;
  }
  for (std::size_t c = 0; c < result.disagreement_m.size(); ++c) {
    if (const std::optional<float> gap_m = result.disagreement_m[c]) disagreements_m_[c].push_back(*gap_m);
  }
  frames_[result.number] = {
      {"number", result.number},
      {"mesh", made ? Json(frame_name(result.number) + ".ply") : Json()},
      {"vertices", result.mesh.vertices.size()},
      {"faces", result.mesh.faces.size()},
      {"seconds", rounded(seconds, 1e4)},
      {"tracked_share", result.tracked_share ? Json(rounded(*result.tracked_share, 1e3)) : Json()},
      {"warnings", result.warnings}};
}

void RunReport::add_error(std::int64_t number, const std::string& error) {
  errors_.push_back(fmt::format("frame {} is skipped: {}", number, error));
  frames_[number] = {{"number", number}, {"mesh", nullptr}, {"error", error}};
}

FuseSummary RunReport::summary() const {
  FuseSummary summary{std::ssize(frames_), meshes_, clock_.seconds(), run_warnings_, errors_};
  for (const auto& [warning, numbers] : frame_warnings_) {
    summary.warnings.push_back(
        fmt::format("{} (frame{} {})", warning, numbers.size() > 1 ? "s" : "", describe_frames(numbers)));
  }
  std::vector<std::int64_t> before_gaps;
  for (const auto& [number, frame] : frames_) {
    if (number != frames_.rbegin()->first && !frames_.contains(number + 1)) before_gaps.push_back(number);
  }
  if (!before_gaps.empty()) {
    summary.warnings.push_back("the numbering has a gap after frame " + describe_frames(before_gaps));
  }
  return summary;
}

void RunReport::write(const Path& file, const std::optional<std::string>& stopped_by) const {
  FuseSummary all = summary();
  if (stopped_by) all.errors.push_back("the run stopped: " + *stopped_by);
  const auto per_frame = [&](Json sums) {
    for (Json& seconds : sums) seconds = rounded(seconds.get<double>() / double(all.frames), 1e5);
    return sums;
  };
  Json disagreement = Json::object();
  for (std::size_t c = 0; c < cameras_.size(); ++c) {
    std::vector<float> gaps_m = disagreements_m_[c];
    disagreement[cameras_[c]] = gaps_m.empty() ? Json() : Json(rounded(1000 * quantile(gaps_m, 0.5f), 100));
  }
  Json frames = Json::array();
  for (const auto& [number, frame] : frames_) frames.push_back(frame);
  const Json report = {{"format", "vrecon-report-1"},
                       {"vrecon", VRECON_VERSION},
                       {"options", options_},
                       {"meshes", all.meshes},
                       {"seconds", rounded(all.seconds, 1e3)},
                       {"survey_seconds", rounded(survey_seconds_, 1e3)},
                       {"stage_seconds_per_frame", per_frame(stages_)},
                       {"overlapped_seconds_per_frame", per_frame(overlapped_)},
                       {"pose_correction_mm", corrections_},
                       {"disagreement_mm", disagreement},
                       {"warnings", all.warnings},
                       {"errors", all.errors},
                       {"frames", frames}};
  write_file(file, report.dump(1, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace vrecon
