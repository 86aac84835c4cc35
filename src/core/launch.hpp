#pragma once

#include <vrecon/core/buffer.hpp>
#include <vrecon/core/parallel.hpp>

#include "core/team.hpp"

/// The kernel model, by which each stage is written once and runs on the CPU or on a GPU.
///
/// A kernel is a small struct. Its members are numbers, and pointers or views into the memory of one device. Its call
/// operator is const, is marked VRECON_HOST_DEVICE, and does the work of one index:
///
///     struct Scale {
///       float* values = nullptr;
///       float factor = 1;
///
///       VRECON_HOST_DEVICE void operator()(std::int64_t i) const { values[i] *= factor; }
///     };
///
///     launch(buffer.device(), buffer.size(), Scale{.values = buffer.data(), .factor = 2});
///
/// On the CPU a launch is a parallel loop. On a GPU it starts one thread for each index and returns at once, but
/// launches and copies run in the order they were given, so the next one sees the result. The rules are these:
/// - The indices run in any order, and at the same time. Two of them may touch a place that one of them writes only
///   through core/atomics.hpp.
/// - A kernel is copied to the GPU byte by byte, so it owns no memory. It calls only VRECON_HOST_DEVICE functions, and
///   does not throw.
/// - A kernel is defined in a header, and is listed in its folder's kernels.cu, where nvcc compiles it.
///
/// Work whose steps depend on each other is a task, which core/team.hpp describes.
namespace vrecon {
namespace detail {

#if defined(__x86_64__) && !defined(__CUDACC__)

/// Runs `work`, with all that it calls inlined and compiled for AVX2.
template <class Work>
[[gnu::target("avx2,fma,bmi,bmi2,popcnt"), gnu::flatten]] void with_avx2(const Work& work) {
  work();
}
#endif

/// Runs `work` with AVX2 if this processor has it, and otherwise with the baseline instructions. Both versions are
/// compiled, so one binary is quick on new processors and still runs on old ones.
template <class Work>
void with_best_instructions(const Work& work) {
#if defined(__x86_64__) && !defined(__CUDACC__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
    return with_avx2(work);
#endif
  work();
}

template <class Kernel>
void launch_on_cpu(std::int64_t count, const Kernel& kernel) {
  const std::int64_t range_size = 1 + count / (kPiecesPerThread * thread_count());
  parallel_ranges(count, range_size, [&](std::int64_t begin, std::int64_t end) {
    with_best_instructions([&] {
      // No store can change a local copy, so the compiler may keep the kernel's members in registers.
      const Kernel own = kernel;
      for (std::int64_t i = begin; i < end; ++i) own(i);
    });
  });
}

}  // namespace detail

/// Calls `kernel(i)` on the device for each i from 0 to `count` - 1. List the kernel with VRECON_KERNEL.
template <class Kernel>
void launch(Device device, std::int64_t count, const Kernel& kernel) {
  if (device == Device::kCuda) return cuda::launch(count, kernel);
  detail::launch_on_cpu(count, kernel);
}

/// Adapts a kernel that takes a pixel's x and y to the single index that a GPU launch gives.
template <class Kernel>
struct EachPixel {
  Kernel kernel;
  int width = 0;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const { kernel(int(i) % width, int(i) / width); }
};

/// Calls `kernel(x, y)` on the device for each pixel of an image. List the kernel with VRECON_PIXEL_KERNEL.
template <class Kernel>
void launch(Device device, int width, int height, const Kernel& kernel) {
  if (device == Device::kCuda) return cuda::launch(std::int64_t{width} * height, EachPixel<Kernel>{kernel, width});
  constexpr int kRowsPerRange = 8;
  parallel_ranges(height, kRowsPerRange, [&](std::int64_t begin, std::int64_t end) {
    detail::with_best_instructions([&] {
      const Kernel own = kernel;
      for (int y = int(begin); y < end; ++y) {
        for (int x = 0; x < width; ++x) own(x, y);
      }
    });
  });
}

/// Calls `task(team)` for each task, side by side, each with its own team of threads. List the task with VRECON_TASK.
template <class Task>
void launch_teams(Device device, const std::vector<Task>& tasks) {
  if (device == Device::kCuda) return cuda::launch_teams(Buffer<Task>(device, tasks).data(), int(tasks.size()));
  parallel_for(std::ssize(tasks), [&](std::int64_t t) {
    detail::with_best_instructions([&] {
      const Task own = tasks[t];
      own(SoloTeam{});
    });
  });
}

/// Adapts a kernel to a count that lies in the GPU's memory. A fixed number of threads stride over the indices.
template <class Kernel>
struct EachCounted {
  static constexpr int kThreads = 1 << 15;

  Kernel kernel;
  const int* count = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t thread) const {
    for (std::int64_t i = thread; i < *count; i += kThreads) kernel(i);
  }
};

/// Launches a kernel on as many indices as an earlier launch counted, without waiting for that one. `count` points into
/// the device's memory, and the kernel must not change it. List the kernel with VRECON_COUNTED_KERNEL.
template <class Kernel>
void launch_counted(Device device, const int* count, const Kernel& kernel) {
  if (device == Device::kCuda) return cuda::launch(EachCounted<Kernel>::kThreads, EachCounted<Kernel>{kernel, count});
  detail::launch_on_cpu(*count, kernel);
}

/// Splits `count` items among the teams of one launch, and returns `make_task(first, count)` for each share. A GPU gets
/// enough teams to keep it busy. The CPU gets one, which then needs no atomic operations.
template <class MakeTask>
auto share_among_teams(Device device, int count, const MakeTask& make_task) {
  constexpr int kGpuShare = 1024;
  const int share = device == Device::kCuda ? kGpuShare : count;
  std::vector<decltype(make_task(0, 0))> tasks;
  for (int first = 0; first < count; first += share) tasks.push_back(make_task(first, std::min(share, count - first)));
  return tasks;
}

struct CountUp {
  int* values = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const { values[i] = int(i); }
};

/// Returns a buffer that holds 0, 1, 2 and so on, which is how the parents of AtomicDisjointSets start.
Buffer<int> count_up(Device device, std::int64_t size);

/// Runs a parallel loop whose body is compiled for the processor's best instructions, with all that it calls inlined.
/// Unlike launch(), it runs only on the CPU, and so the body may be any lambda.
template <class Body>
void quick_for(std::int64_t count, const Body& body) {
  parallel_for(count, [&](std::int64_t i) { detail::with_best_instructions([&] { body(i); }); });
}

}  // namespace vrecon
