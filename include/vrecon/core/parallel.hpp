#pragma once

#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <exception>

namespace vrecon {

/// Calls `kernel(i)` for every i in [0, count), on all cores; core/launch.hpp has the same for either device.
/// Work is handed out in small pieces, so a core that is busy decoding or writing files holds nobody up.
/// Inside another parallel_for it runs on the calling thread. The first exception is rethrown at the end.
template <class Kernel>
void parallel_for(std::int64_t count, const Kernel& kernel) {
  if (count <= 1 || omp_in_parallel() != 0 || omp_get_max_threads() == 1) {
    for (std::int64_t i = 0; i < count; ++i) kernel(i);
    return;
  }
  const std::int64_t piece = std::max<std::int64_t>(1, count / (std::int64_t{32} * omp_get_max_threads()));
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic)
  for (std::int64_t begin = 0; begin < count; begin += piece) {
    try {
      const std::int64_t end = std::min(count, begin + piece);
      for (std::int64_t i = begin; i < end; ++i) kernel(i);
    } catch (...) {
#pragma omp critical(vrecon_failure)
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

/// Calls `kernel(begin, end)` on consecutive ranges of `size` elements. The ranges do not depend on the thread count.
template <class Kernel>
void parallel_ranges(std::int64_t count, std::int64_t size, const Kernel& kernel) {
  parallel_for((count + size - 1) / size, [&](std::int64_t i) { kernel(i * size, std::min(count, (i + 1) * size)); });
}

/// Sets how many threads the calling thread's parallel_for uses.
inline void set_thread_count(int count) { omp_set_num_threads(count); }
inline int thread_count() { return omp_get_max_threads(); }

/// The same, for as long as this lives.
class ThreadCount {
 public:
  explicit ThreadCount(int count) : before_(thread_count()) { set_thread_count(count); }
  ~ThreadCount() { set_thread_count(before_); }
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;

 private:
  int before_;
};

}  // namespace vrecon
