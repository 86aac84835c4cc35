#include <future>
#include <vrecon/core/parallel.hpp>
#include <vrecon/core/progress.hpp>

#include <vrecon/color/baking.hpp>
#include <vrecon/core/allocator.hpp>
#include "pipeline/reconstructor/frame_maker.hpp"

namespace vrecon {
namespace {

SubjectOptions stage_options_of(const ReconstructorOptions& options) {
  SubjectOptions stage = options.stage;
  if (!stage.weights_folder) stage.weights_folder = options.weights_folder;
  return stage;
}

}  // namespace

ReconstructorOptions preset_options(Preset preset) {
  if (preset == Preset::kDefault) return {};
  return {.window = 1, .color = ColorMethod::kBlend, .voxel_m = 0.012f, .depth_pixel_m = 0.01f};
}

WindowReach window_reach(const ReconstructorOptions& options) {
  const int ahead = options.look_ahead ? options.window / 2 : 0;
  return {options.window - 1 - ahead, ahead};
}

void validate(const ReconstructorOptions& options) {
  if (options.window < 1 || options.window > kMaxWindow || options.window % 2 == 0) {
    throw Error("the window is {} frames; expected an odd number from 1 to {}", options.window, kMaxWindow);
  }
  if (!(options.voxel_m > 0.000999f && options.voxel_m < 0.020001f)) {
    throw Error("the voxel size is {:g} mm; expected 1 to 20", 1000 * options.voxel_m);
  }
  if (!(options.depth_pixel_m >= 0.002f && options.depth_pixel_m <= 0.02f)) {
    throw Error("the depth's pixels are {:g} mm wide; expected 2 to 20", 1000 * options.depth_pixel_m);
  }
  if (options.faces) check_face_count(*options.faces);
  if (options.texture_px) check_texture_side(*options.texture_px);
  if (options.frames_at_once && (*options.frames_at_once < 1 || *options.frames_at_once > 16))
    throw Error("{} frames are to be made at once; expected 1 to 16", *options.frames_at_once);
  resolve(options.device);
}

/// Prepares each frame as it comes, holds it in the sliding window, and has its mesh made when its neighbours are
/// there.
class Reconstructor::Pipeline {
 public:
  Pipeline(const Rig& rig, const ReconstructorOptions& options)
      : options_(options),
        at_once_(options.frames_at_once.value_or(1)),
        intake_(rig, stage_options_of(options), options.device, options.refine_poses, options.depth_pixel_m),
        maker_(options),
        window_(window_reach(options).back, window_reach(options).ahead) {}

  Survey survey(FrameSource& source) { return intake_.survey(source, options_.refine_poses); }

  std::vector<FrameResult> push(FrameSet& frame) {
    const ThreadCount share = share_threads();
    const Stopwatch clock;
    const auto held = std::make_shared<HeldFrame>();
    std::vector<DepthMap> maps;
    FrameDiagnostics findings;
    try {
      findings = intake_.prepare(frame, maps);
    } catch (const Error&) {
      if (frame.context) return {};
      throw;
    }
    held->context = frame.context;
    held->upright_rig = intake_.upright_rig();
    held->world_from_upright = intake_.world_from_upright();
    if (options_.window > 1) {
      held->views = TrackableFrame(std::move(maps));
    } else {
      held->views = std::move(maps);
    }
    findings.warnings.insert(findings.warnings.begin(), frame.warnings.begin(), frame.warnings.end());
    for (View& view : frame.views) held->photos.push_back(std::move(view.color));
    held->result = {.number = frame.number,
                    .warnings = findings.warnings,
                    .times = {{"prepare_depth", clock.seconds()}},
                    .disagreement_m = findings.disagreement_m};
    window_.push(frame.number, held, [&](const Window::Turn& turn) { take(turn); });
    return std::exchange(ready_, {});
  }

  std::vector<FrameResult> flush() {
    const ThreadCount share = share_threads();
    window_.flush([&](const Window::Turn& turn) { take(turn); });
    await_all_but(0);
    return std::exchange(ready_, {});
  }

 private:
  /// Frames that are made side by side share the threads.
  ThreadCount share_threads() const { return ThreadCount((thread_count() + at_once_ - 1) / at_once_); }

  /// Makes the mesh of the frame whose turn it is: at once, or on a thread of its own.
  void take(const Window::Turn& turn) {
    if (turn.current->context) return;
    if (at_once_ == 1) return ready_.push_back(maker_.make(turn));
    await_all_but(at_once_ - 1);
    making_.push_back(std::async(std::launch::async, [this, turn, threads = thread_count()] {
      set_thread_count(threads);
      return maker_.make(turn);
    }));
  }

  /// Collects the oldest results until only `count` frames are being made.
  void await_all_but(std::size_t count) {
    while (making_.size() > count) {
      std::future<FrameResult> oldest = std::move(making_.front());
      making_.pop_front();
      ready_.push_back(oldest.get());
    }
  }

  ReconstructorOptions options_;
  int at_once_;
  Intake intake_;
  FrameMaker maker_;
  Window window_;
  std::vector<FrameResult> ready_;
  std::deque<std::future<FrameResult>> making_;
};

Reconstructor::Reconstructor(const Rig& rig, const ReconstructorOptions& options) {
  validate(options);
  keep_freed_memory();
  pipeline_ = std::make_unique<Pipeline>(rig, options);
}
Reconstructor::~Reconstructor() = default;
Reconstructor::Reconstructor(Reconstructor&&) noexcept = default;
Reconstructor& Reconstructor::operator=(Reconstructor&&) noexcept = default;

Survey Reconstructor::survey(FrameSource& source) { return pipeline_->survey(source); }
std::vector<FrameResult> Reconstructor::push(FrameSet frame) { return pipeline_->push(frame); }
std::vector<FrameResult> Reconstructor::flush() { return pipeline_->flush(); }

}  // namespace vrecon
