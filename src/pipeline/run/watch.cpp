#include <set>
#include <vrecon/core/error.hpp>
#include <vrecon/fuse.hpp>

#include "io/page/playback.hpp"
#include "pipeline/run/occurrences.hpp"
#include "pipeline/run/paced_source.hpp"
#include "pipeline/run/photo_reduction.hpp"

namespace vrecon {

void watch(const FuseJob& job, MeshServer& server, const std::function<void(const std::string&)>& warn,
           const Progress& progress) {
  if (job.capture.size() == 1 && is_still_sequence(job.capture[0]))
    throw Error("a still scene is one mesh; expected a capture of people to watch");
  const std::unique_ptr<FrameSource> source = open_capture(job.capture, job.reading);
  const ReconstructorOptions options = with_background(job.reconstruction, job.background, source->rig());
  reduce_photos_for(*source, options);
  PacedSource paced(*source);
  Reconstructor reconstructor(paced.rig(), options);
  const Survey survey = reconstructor.survey(paced);
  for (const std::vector<std::string>& warnings : {survey.warnings, paced.warnings()})
    std::ranges::for_each(warnings, warn);
  server.set_view(survey.up, toward_first_camera(paced.rig()));

  std::int64_t shown = 0;
  std::set<std::string> told_causes;
  const auto tell_once = [&](const std::string& message, const std::string& line) {
    if (told_causes.insert(cause_of(message)).second) warn(line);
  };
  const auto show = [&](const std::vector<FrameResult>& results) {
    for (const FrameResult& result : results) {
      server.show(result, paced.take_arrival(result.number));
      if (result.error) tell_once(*result.error, fmt::format("frame {} is skipped: {}", result.number, *result.error));
      for (const std::string& warning : result.warnings)
        tell_once(warning, fmt::format("{} (frame {})", warning, result.number));
    }
    shown += std::ssize(results);
    if (progress) progress(shown, 0);
  };
  for (bool is_running = true; is_running;) {
    try {
      if (std::optional<FrameSet> frame = paced.next()) {
        show(reconstructor.push(std::move(*frame)));
      } else {
        show(reconstructor.flush());
        is_running = paced.rewind();
      }
    } catch (const FrameError& error) {
      show({{.number = error.frame(), .error = error.what()}});
    }
  }
}

}  // namespace vrecon
