#include <vrecon/core/parallel.hpp>
#include <vrecon/io/images.hpp>

#include "camera/upright.hpp"
#include "geometry/render.hpp"
#include "pipeline/run/sinks/run_sink.hpp"

namespace vrecon {
namespace {

/// report.json (docs/programs.md) and preview.png.
class ReportSink : public RunSink {
 public:
  ReportSink(const RunContext& context, Json options, const ResumePlan& plan)
      : RunSink(context), options_(std::move(options)), plan_(plan) {
    for (const char* name : {kReportFile, kPreviewFile}) folder_.files().check_free(out_ / name);
    ReconstructorOptions reconstruction = context.run.options;
    OutputOptions output = context.options;
    reconstruction.device = resolve(reconstruction.device);
    options_.update(describe_options(option_table(reconstruction, output)));
    options_["serve"] = output.server != nullptr;
    options_["threads"] = thread_count();
  }

  /// The preview shows the first mesh past the middle of the frames, or else the last one before it.
  void add(const MeshFrame& frame, Record& /*record*/) override {
    ++added_count_;
    if (has_preview_ || frame.mesh.faces.empty()) return;
    last_mesh_ = frame.mesh;
    if (2 * (added_count_ + plan_.kept_count()) > std::ssize(context_.numbers())) flush(false);
  }

  void flush(bool /*is_interrupted*/) override {
    if (last_mesh_.faces.empty()) return;
    const Mesh mesh = std::exchange(last_mesh_, {});
    has_preview_ = true;
    folder_.acquire();
    const Vec3 front = context_.run.rig.cameras[0].world_from_depth.translation() - bounds(mesh).center();
    write_image(out_ / kPreviewFile, render_preview(mesh, context_.run.survey.up, front));
  }

  void finish(RunOutcome& outcome) override {
    // An error does not undo an earlier mesh of its frame, so the journal may not show this call's errors.
    RunStatistics whole = outcome.whole.statistics();
    whole.errors.causes.insert(outcome.own.errors.causes.begin(), outcome.own.errors.causes.end());
    std::vector<Warning> notes = outcome.notes;
    std::ranges::copy(folder_.moves(), std::back_inserter(notes));
    FuseSummary summary = whole.summarize(notes);
    if (outcome.stopped_by) summary.errors.push_back("the run stopped: " + *outcome.stopped_by);

    // The list of frames is already text, and goes in before the closing brace.
    const std::string others = dump(describe(whole, summary), 1);
    std::vector<std::string_view> pieces = {std::string_view(others).substr(0, others.rfind('\n')),
                                            ",\n \"frames\": [\n  "};
    std::ranges::copy(outcome.whole.report_entries(), std::back_inserter(pieces));
    pieces.emplace_back("\n ]\n}\n");
    write_file(out_ / kReportFile, pieces);
  }

 private:
  Json describe(const RunStatistics& whole, const FuseSummary& summary) const {
    const auto per_frame = [&](const std::vector<std::pair<std::string, double>>& sums) {
      Json means = Json::object();
      for (const auto& [name, seconds] : sums) means[name] = rounded(seconds / double(summary.frames), 1e5);
      return means;
    };
    const Survey& survey = context_.run.survey;
    Json corrections = Json::object(), color_corrections = Json::object(), disagreement, upright;
    for (std::size_t c = 0; c < context_.run.rig.cameras.size(); ++c) {
      const std::string& name = context_.run.rig.cameras[c].name;
      if (c < survey.corrections_m.size()) corrections[name] = rounded(1000 * survey.corrections_m[c], 100);
      if (c < survey.color_corrections_rad.size())
        color_corrections[name] = rounded(survey.color_corrections_rad[c] * 180 / kPi, 100);
      disagreement[name] = whole.median_disagreement_mm(c);
    }
    const Eigen::Matrix3f turn = upright_from_world(survey.up);
    for (int row = 0; row < 3; ++row)
      upright.push_back({rounded(turn(row, 0), 1e7), rounded(turn(row, 1), 1e7), rounded(turn(row, 2), 1e7)});
    return {{"format", "vrecon-report-1"},
            {"vrecon", VRECON_VERSION},
            {"options", options_},
            {"fps", context_.fps()},
            {"meshes", summary.meshes},
            {"seconds", rounded(summary.seconds, 1e3)},
            {"survey_seconds", rounded(context_.run.survey_seconds, 1e3)},
            {"stage_seconds_per_frame", per_frame(whole.stage_seconds)},
            {"overlapped_seconds_per_frame",
             per_frame({{"read", whole.reading_seconds}, {"write", whole.writing_seconds}})},
            {"upright_from_world", upright},
            {"pose_correction_mm", corrections},
            {"color_correction_deg", color_corrections},
            {"disagreement_mm", disagreement},
            {"warnings", texts_of(summary.warnings)},
            {"warning_details", summary.warnings},
            {"errors", summary.errors}};
  }

  Json options_;
  const ResumePlan& plan_;
  std::int64_t added_count_ = 0;
  bool has_preview_ = false;
  Mesh last_mesh_;
};

}  // namespace

std::unique_ptr<RunSink> make_report_sink(const RunContext& context, Json options, const ResumePlan& plan) {
  return std::make_unique<ReportSink>(context, std::move(options), plan);
}

}  // namespace vrecon
