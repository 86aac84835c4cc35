// Prints what a frame asks of a GPU, as the tests' mock of one counts it. This says nothing of a real GPU's speed.
#include <fmt/format.h>

#include <iostream>
#include <vrecon/reconstructor.hpp>

#include "capsule_capture.hpp"
#include "device/mock_gpu.hpp"

int main() try {
  using namespace vrecon;
  constexpr int kWarmUpFrames = 2;  // The next frame has a neighbour on each side.
  const CapsuleCapture capture;
  fmt::print("| A frame on the mock GPU | Launches | Of tasks on under 16 blocks | Uploads | Downloads | Waits |\n");
  fmt::print("| --- | --- | --- | --- | --- | --- |\n");
  for (const auto& [name, preset] : kPresetNames) {
    ReconstructorOptions options = preset_options(preset);
    options.device = Device::kCuda;
    Reconstructor reconstructor(capture.rig(), options);
    for (int number = 0; number < kWarmUpFrames; ++number) reconstructor.push(capture.frame(number));
    test::take_gpu_calls();
    reconstructor.push(capture.frame(kWarmUpFrames));
    const test::GpuCalls calls = test::take_gpu_calls();
    fmt::print("| {} | {} | {} | {} | {} | {} |\n", name, calls.launches, calls.few_teams, calls.uploads,
               calls.downloads, calls.waits);
  }
  fmt::print("\n");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
