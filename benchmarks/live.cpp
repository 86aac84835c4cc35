// Usage: live_benchmark cpu|cuda
//
// Prints the frames a second, and the time from the last input to its mesh, for three cameras of 640 x 576 pixels.
// For the CPU it also prints the serial share of a frame, and estimates from that what more cores would give.
#include <fmt/format.h>

#include <iostream>
#include <vrecon/core/allocator.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/core/progress.hpp>
#include <vrecon/reconstructor.hpp>

#include "capsule_capture.hpp"
#include "core/statistics.hpp"

namespace vrecon {
namespace {

struct Timing {
  double frames_per_second = 0;
  double median_push_s = 0;
  std::vector<StageTime> stages;  ///< Of one of the last frames.
};

Timing time_reconstruction(const CapsuleCapture& capture, const ReconstructorOptions& options) {
  constexpr int kWarmUpFrames = 4;
  const int frames = options.device == Device::kCuda ? 300 : 30;
  Reconstructor reconstructor(capture.rig(), options);
  Timing timing;
  std::vector<double> pushes_s;
  Stopwatch clock;
  for (int number = 0; number < kWarmUpFrames + frames; ++number) {
    if (number == kWarmUpFrames) clock.lap();
    FrameSet frame = capture.frame(number);
    const Stopwatch push;
    const std::vector<FrameResult> results = reconstructor.push(std::move(frame));
    if (number >= kWarmUpFrames) pushes_s.push_back(push.seconds());
    if (!results.empty()) timing.stages = results[0].times;
  }
  timing.frames_per_second = frames / clock.seconds();
  timing.median_push_s = quantile(pushes_s, 0.5f);
  return timing;
}

/// Finds the serial share s from a frame's time on one thread and on all n, by Amdahl's law: T(n) = T(1) (s + (1 - s) /
/// n). So s also includes the threads' idling and their contention for memory (Karp and Flatt 1990).
void estimate_scaling(const CapsuleCapture& capture) {
  const int threads = thread_count();
  if (threads < 2) return;
  fmt::print(
      "| One frame at a time | ms on one core | Serial share | Estimate for 8 cores, frames a second | For 16 |\n");
  fmt::print("| --- | --- | --- | --- | --- |\n");
  for (const auto& [name, preset] : kPresetNames) {
    const auto seconds_on = [&](int count) {
      const ThreadCount limit(count);
      return time_reconstruction(capture, preset_options(preset)).median_push_s;
    };
    const double alone_s = seconds_on(1);
    const double serial = std::clamp((threads * seconds_on(threads) / alone_s - 1) / (threads - 1), 0.0, 1.0);
    const auto rate_on = [&](int cores) { return 1 / (alone_s * (serial + (1 - serial) / cores)); };
    fmt::print("| {} | {:.0f} | {:.2f} | {:.0f} | {:.0f} |\n", name, 1000 * alone_s, serial, rate_on(8), rate_on(16));
  }
  fmt::print("\n");
}

void measure(Device device) {
  const CapsuleCapture capture;
  fmt::print(
      "| On {} | Frames at once | Frames a second | ms from the last input to a mesh |\n| --- | --- | --- | --- |\n",
      name_of(device, kDeviceNames));
  std::string stages;
  for (const auto& [name, preset] : kPresetNames) {
    ReconstructorOptions options = preset_options(preset);
    options.device = device;
    const Timing single = time_reconstruction(capture, options);
    fmt::print("| {} | 1 | {:.1f} | {:.1f} |\n", name, single.frames_per_second, 1000 * single.median_push_s);
    stages += fmt::format("\nOne frame's stages with the preset {}, in ms:", name);
    for (const auto& [stage, seconds] : single.stages) stages += fmt::format(" {} {:.1f}", stage, 1000 * seconds);

    // With several frames at once, the time of a push says nothing about the delay.
    const int at_once = std::clamp(thread_count(), 2, 4);
    options.frames_at_once = at_once;
    fmt::print("| {} | {} | {:.1f} |  |\n", name, at_once, time_reconstruction(capture, options).frames_per_second);
  }
  fmt::print("{}\n\n", stages);
  if (device == Device::kCpu) estimate_scaling(capture);
}

}  // namespace
}  // namespace vrecon

int main(int argc, char** argv) try {
  vrecon::keep_freed_memory();
  using vrecon::Device;
  vrecon::measure(vrecon::resolve(argc > 1 && std::string_view(argv[1]) == "cuda" ? Device::kCuda : Device::kCpu));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
