#include "pipeline/run/report.hpp"

#include <fmt/format.h>

#include <vrecon/core/parallel.hpp>
#include <vrecon/io/mesh_file.hpp>

#include "camera/upright.hpp"
#include "io/mesh/stored_report.hpp"
#include "pipeline/run/take_groups.hpp"

namespace vrecon {
namespace {

constexpr std::string_view kOpening = "{\n \"format\": \"vrecon-report-";

double rounded(double value, double per_unit) { return std::round(value * per_unit) / per_unit; }

Json describe_job(const FuseJob& job) {
  const auto text = [](const std::optional<Path>& path) { return path ? Json(path->string()) : Json(); };
  const ReconstructorOptions& making = job.reconstruction;
  Json options = describe_options(making, job.output.format);
  options["bounds_m"] = options["background"] = options["frames"] = nullptr;
  if (const std::optional<Box>& box = making.subjects.bounds_m) {
    for (const Vec3& corner_m : {box->min(), box->max()}) {
      for (const float x : corner_m) options["bounds_m"].push_back(rounded(x, 1e6));
    }
  }
  for (const Path& path : job.background) options["background"].push_back(path.string());
  if (const FrameRange& range = job.reading.frames; range.first != 0 || range.end != FrameRange().end)
    options["frames"] = {range.first, range.end != FrameRange().end ? Json(range.end) : Json()};
  options["rig"] = text(job.reading.rig_file);
  options["time_offset_ms"] = job.reading.clocks.offsets_ms;
  options["weights"] = text(making.weights_folder);
  options["audio"] = text(job.output.audio);
  options["audio_offset_ms"] = or_null(job.output.audio_offset_ms);
  options["resume"] = job.output.resume;
  options["serve"] = job.output.server != nullptr;
  options["frames_at_once"] = or_null(making.frames_at_once);
  options["threads"] = thread_count();
  return options;
}

}  // namespace

std::string RunReport::entry_of(const Record& record) {
  if (record.error) return dump({{"number", record.number}, {"mesh", nullptr}, {"error", *record.error}});
  double seconds = 0;
  for (const auto& [stage, time] : record.stages) seconds += time;
  return dump({{"number", record.number},
               {"mesh", GroupSpan::of(record) ? Json(kTakeFile) : or_null(record.mesh)},
               {"vertices", record.vertices},
               {"faces", record.faces},
               {"seconds", rounded(seconds, 1e4)},
               {"tracked_share", record.tracked_share ? Json(rounded(*record.tracked_share, 1e3)) : Json()},
               {"warnings", record.warnings}});
}

RunReport::RunReport(const Rig& rig, float fps, const FuseJob& job) : options_(describe_job(job)), fps_(fps) {
  for (const Camera& camera : rig.cameras) cameras_.push_back(camera.name);
}

bool RunReport::is_own(const Path& folder) {
  // The opening spares each part of a long take the parsing of its whole report.
  return file_starts_with(folder / kReportFile, kOpening) || read_report(folder).has_value();
}

void RunReport::add(const Survey& survey, double seconds) {
  for (std::size_t c = 0; c < survey.corrections_m.size(); ++c)
    corrections_[cameras_[c]] = rounded(1000 * survey.corrections_m[c], 100);
  for (std::size_t c = 0; c < survey.color_corrections_rad.size(); ++c)
    color_corrections_[cameras_[c]] = rounded(survey.color_corrections_rad[c] * 180 / kPi, 100);
  const Eigen::Matrix3f turn = upright_from_world(survey.up);
  for (int row = 0; row < 3; ++row)
    upright_.push_back({rounded(turn(row, 0), 1e7), rounded(turn(row, 1), 1e7), rounded(turn(row, 2), 1e7)});
  survey_seconds_ = seconds;
}

void RunReport::write(const Path& file, const FuseSummary& summary, const Tally& tally,
                      std::span<const std::string_view> entries) const {
  const auto per_frame = [&](const std::vector<std::pair<std::string, double>>& sums) {
    Json means = Json::object();
    for (const auto& [name, seconds] : sums) means[name] = rounded(seconds / double(summary.frames), 1e5);
    return means;
  };
  Json disagreement = Json::object();
  for (std::size_t c = 0; c < cameras_.size(); ++c)
    disagreement[cameras_[c]] = or_null(tally.median_disagreement_mm(c));
  const Json report = {
      {"format", "vrecon-report-1"},
      {"vrecon", VRECON_VERSION},
      {"options", options_},
      {"fps", fps_},
      {"meshes", summary.meshes},
      {"seconds", rounded(summary.seconds, 1e3)},
      {"survey_seconds", rounded(survey_seconds_, 1e3)},
      {"stage_seconds_per_frame", per_frame(tally.stage_seconds)},
      {"overlapped_seconds_per_frame", per_frame({{"read", tally.reading_seconds}, {"write", tally.writing_seconds}})},
      {"upright_from_world", upright_},
      {"pose_correction_mm", corrections_},
      {"color_correction_deg", color_corrections_},
      {"disagreement_mm", disagreement},
      {"warnings", summary.warnings},
      {"errors", summary.errors}};
  // The list of frames is already text, and goes in before the closing brace.
  const std::string others = dump(report, 1);
  std::vector<std::string_view> pieces = {std::string_view(others).substr(0, others.rfind('\n')),
                                          ",\n \"frames\": [\n  "};
  pieces.insert(pieces.end(), entries.begin(), entries.end());
  pieces.emplace_back("\n ]\n}\n");
  write_file(file, pieces);
}

}  // namespace vrecon
