#include <fmt/ranges.h>

#include <vrecon/core/progress.hpp>

#include "core/stream.hpp"
#include "pipeline/reconstructor/frame_pipeline.hpp"

namespace vrecon {
namespace {

IntakeOptions intake_options_of(const ReconstructorOptions& options) {
  IntakeOptions intake{options.subjects, options.refine_poses, options.depth_pixel_m, options.device};
  if (!intake.subjects.weights_folder) intake.subjects.weights_folder = options.weights_folder;
  return intake;
}

/// Returns a warning if a folder of weights lacks some of the networks that are used.
std::optional<Warning> check_weights(const ReconstructorOptions& options, const Survey& survey) {
  if (!options.weights_folder) return std::nullopt;
  std::vector<std::string_view> absent;
  for (const auto& [file, is_used] :
       {std::pair(kGeoNetFile, options.surface == SurfaceMethod::kNetwork && !options.field),
        {kColorNetFile, options.color == ColorMethod::kNetwork},
        {kPersonNetFile, !survey.subjects_picture.empty() && !options.subjects.weights_folder}}) {
    if (is_used && !exists(*options.weights_folder / file)) absent.emplace_back(file);
  }
  if (absent.empty()) return std::nullopt;
  return Warning{WarningCode::kBuiltInWeights,
                 fmt::format("{} has no {}, so vrecon's own is used", options.weights_folder->string(),
                             fmt::join(absent, " or "))};
}

std::vector<FrameResult> results_of(std::vector<MeshFrame> frames) {
  return {std::make_move_iterator(frames.begin()), std::make_move_iterator(frames.end())};
}

}  // namespace

FramePipeline::FramePipeline(const Rig& rig, const ReconstructorOptions& options, const FrameNeeds& needs)
    : maker_(options, needs),
      options_(options),
      at_once_(options.frames_at_once.value_or(1)),
      intake_(rig, intake_options_of(options)),
      window_(window_reach(options).back, window_reach(options).ahead) {}

Survey FramePipeline::survey(FrameSource& source) {
  Survey survey = intake_.survey(source);
  if (FrameStore* store = source.store(); store != nullptr && !survey.view_shifts.empty())
    store->shift_views(survey.view_shifts);
  if (const std::optional<Warning> warning = check_weights(options_, survey)) survey.warnings.push_back(*warning);
  return survey;
}

std::vector<MeshFrame> FramePipeline::push(FrameSet frame) {
  const ThreadCount share = share_threads();
  const Stopwatch clock;
  const auto held = std::make_shared<HeldFrame>();
  held->is_context = frame.context;
  try {
    held->prepared = intake_.prepare(std::move(frame));
  } catch (const Error&) {
    if (held->is_context) return {};
    throw;
  }
  if (options_.window > 1) held->views.emplace(std::exchange(held->prepared.maps, {}));
  held->preparing_seconds = clock.seconds();
  window_.push(held->prepared.number, held, [&](const Turn& turn) { start(turn); });
  return std::exchange(ready_, {});
}

std::vector<MeshFrame> FramePipeline::flush() {
  const ThreadCount share = share_threads();
  window_.flush([&](const Turn& turn) { start(turn); });
  await_all_but(0);
  return std::exchange(ready_, {});
}

void FramePipeline::start(const Turn& turn) {
  if (turn.current->is_context) return;
  if (at_once_ == 1) return ready_.push_back(make(turn));
  await_all_but(at_once_ - 1);
  making_.push_back(std::async(std::launch::async, [this, turn, threads = thread_count()] {
    set_thread_count(threads);
    return make(turn);
  }));
}

MeshFrame FramePipeline::make(const Turn& turn) const {
  const auto views_of = [](const auto& frames) {
    std::vector<TrackableFrame> views;
    for (const auto& frame : frames) {
      if (frame->views) views.push_back(*frame->views);
    }
    return views;
  };
  const HeldFrame& held = *turn.current;
  std::optional<FrameWindow> window;
  if (held.views) window = {*held.views, views_of(turn.before), views_of(turn.after)};
  const OwnStream stream(options_.device);
  MeshFrame result = maker_.make(held.prepared, window);
  result.times.insert(result.times.begin(), {"prepare_depth", held.preparing_seconds});
  return result;
}

void FramePipeline::await_all_but(std::size_t count) {
  while (making_.size() > count) {
    std::future<MeshFrame> oldest = std::move(making_.front());
    making_.pop_front();
    ready_.push_back(oldest.get());
  }
}

Reconstructor::Reconstructor(const Rig& rig, const ReconstructorOptions& options)
    : pipeline_(std::make_unique<FramePipeline>(rig, options)) {}
Reconstructor::~Reconstructor() = default;
Reconstructor::Reconstructor(Reconstructor&&) noexcept = default;
Reconstructor& Reconstructor::operator=(Reconstructor&&) noexcept = default;

Survey Reconstructor::survey(FrameSource& source) { return pipeline_->survey(source); }
std::vector<FrameResult> Reconstructor::push(FrameSet frame) { return results_of(pipeline_->push(std::move(frame))); }
std::vector<FrameResult> Reconstructor::flush() { return results_of(pipeline_->flush()); }

}  // namespace vrecon
