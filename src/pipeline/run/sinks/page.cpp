#include "core/binary_file.hpp"
#include "io/mesh/mesh_formats.hpp"
#include "io/page/playback.hpp"
#include "pipeline/run/sinks/run_sink.hpp"

namespace vrecon {
namespace {

/// The page that plays the folder: its take if it has one, and else a light copy of each mesh.
class PageSink : public RunSink {
 public:
  explicit PageSink(const RunContext& context)
      : RunSink(context), plays_take_(context.options.writes(MeshFormat::kTake)) {
    if (!plays_take_) return;
    for (const Path& script : folder_.files().find_take_scripts()) folder_.files().check_free(script);
  }

  std::vector<Path> files_of(std::int64_t number) const override {
    if (plays_take_) return {};
    return {out_ / kPlaybackFolder / (frame_name(number) + ".js")};
  }

  void add(const MeshFrame& frame, Record& record) override {
    if (plays_take_ || frame.mesh.faces.empty()) return;
    folder_.write_files({encode_playback_frame(out_, frame.number, frame.mesh, frame.texture)}, files_of(frame.number),
                        record);
  }

  void finish(RunOutcome& outcome) override {
    if (outcome.has_new_take) {
      encode_take_scripts(out_, [&](const FileContents& script) {
        folder_.files().check_free(script.path);
        write_file(script.path, script.bytes);
      });
    }
    const auto is_free = [&](const char* name, const char* loss) {
      const Path file = out_ / name;
      if (!is_taken(file) || folder_.files().is_own(file)) return true;
      outcome.notes.push_back({WarningCode::kForeignFile,
                               fmt::format("{} was not written by vrecon, so it stays, and {}", file.string(), loss)});
      return false;
    };
    const Survey& survey = context_.run.survey;
    const bool has_picture =
        !survey.subjects_picture.empty() && is_free(kSubjectsPicture, "no picture shows what was kept");
    if (has_picture) write_file(out_ / kSubjectsPicture, encode_marked_jpeg(survey.subjects_picture));

    Playback playback{.title = (absolute(out_) / "").lexically_normal().parent_path().filename().string(),
                      .fps = context_.fps(),
                      .up = survey.up,
                      .front = toward_first_camera(context_.run.rig),
                      .is_take = plays_take_};
    const auto write = [&](const char* name) {
      if (is_free(name, "there is no playback page")) write_playback_page(out_ / name, playback);
    };
    // A take's own page is for the public, who are not to see the room or the warnings.
    if (plays_take_) write(kPlaybackPage);
    playback.has_subjects_picture = has_picture;
    playback.entries = outcome.whole.page_entries();
    write(plays_take_ ? kReviewPage : kPlaybackPage);
  }

 private:
  bool plays_take_;
};

}  // namespace

std::unique_ptr<RunSink> make_page_sink(const RunContext& context) { return std::make_unique<PageSink>(context); }

}  // namespace vrecon
