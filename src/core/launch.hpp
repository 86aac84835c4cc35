#pragma once

#include <vrecon/core/buffer.hpp>
#include <vrecon/core/parallel.hpp>

#include "core/team.hpp"

/// Runs a kernel on either device. A kernel is a functor that holds values, and pointers into that device's memory.
namespace vrecon {
namespace detail {

#if defined(__x86_64__) && !defined(__CUDACC__)
template <class Work>
[[gnu::target("avx2,fma,bmi,bmi2,popcnt"), gnu::flatten]] void with_avx2(const Work& work) {
  work();
}
#endif

/// Compiles `work`, and all that it calls, a second time for the instructions that most processors have.
template <class Work>
void with_best_instructions(const Work& work) {
#if defined(__x86_64__) && !defined(__CUDACC__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
    return with_avx2(work);
#endif
  work();
}

}  // namespace detail

/// Calls `kernel(i)` for each i below `count`.
template <class Kernel>
void launch(Device device, std::int64_t count, const Kernel& kernel) {
  if (device == Device::kCuda) return cuda::launch(count, kernel);
  parallel_ranges(count, 1 + count / (std::int64_t{32} * thread_count()), [&](std::int64_t begin, std::int64_t end) {
    detail::with_best_instructions([&] {
      const Kernel own = kernel;  // The compiler then knows that no store changes it.
      for (std::int64_t i = begin; i < end; ++i) own(i);
    });
  });
}

template <class Kernel>
struct EachPixel {
  Kernel kernel;
  int width = 0;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const { kernel(int(i) % width, int(i) / width); }
};

/// Calls `kernel(x, y)` for each pixel.
template <class Kernel>
void launch(Device device, int width, int height, const Kernel& kernel) {
  if (device == Device::kCuda) return cuda::launch(std::int64_t{width} * height, EachPixel<Kernel>{kernel, width});
  parallel_ranges(height, 8, [&](std::int64_t begin, std::int64_t end) {
    detail::with_best_instructions([&] {
      const Kernel own = kernel;
      for (int y = int(begin); y < end; ++y) {
        for (int x = 0; x < width; ++x) own(x, y);
      }
    });
  });
}

/// Calls `task(team)` for each task, with a team of its own (core/team.hpp).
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

struct PrefixSum {
  int* values = nullptr;
  int count = 0;

  template <class Team>
  VRECON_HOST_DEVICE void operator()(const Team& team) const {
    const int total = team.prefix_sum(values, count);
    if (team.leads()) values[count] = total;
  }
};

/// Replaces each value by the sum of those before it. The last one is ignored; it becomes the total, which is returned.
int prefix_sum(Buffer<int>& values);

struct CountUp {
  int* values = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const { values[i] = int(i); }
};

/// 0, 1, 2 and so on, as AtomicDisjointSets start.
Buffer<int> count_up(Device device, std::int64_t size);

}  // namespace vrecon
