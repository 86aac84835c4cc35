#pragma once

#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <exception>

namespace vrecon {

/// A parallel loop is cut into about this many pieces for each thread, so that a core that is busy with something else,
/// such as decoding or writing files, holds nobody up. More pieces balance better, and take longer to hand out.
inline constexpr std::int64_t kPiecesPerThread = 32;

/// Calls `kernel(i)` for each i from 0 to `count` - 1, in any order, on all the CPU's threads. Inside another
/// parallel_for it runs on the calling thread. If calls throw, the first exception is rethrown when the loop has ended.
template <class Kernel>
void parallel_for(std::int64_t count, const Kernel& kernel) {
  if (count <= 1 || omp_in_parallel() != 0 || omp_get_max_threads() == 1) {
    for (std::int64_t i = 0; i < count; ++i) kernel(i);
    return;
  }
  const std::int64_t piece = std::max<std::int64_t>(1, count / (kPiecesPerThread * omp_get_max_threads()));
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

/// Calls `kernel(begin, end)` in parallel on consecutive ranges of `size` indices, of which the last may be shorter.
/// The ranges do not depend on the number of threads.
template <class Kernel>
void parallel_ranges(std::int64_t count, std::int64_t size, const Kernel& kernel) {
  parallel_for((count + size - 1) / size, [&](std::int64_t i) { kernel(i * size, std::min(count, (i + 1) * size)); });
}

/// Sets how many threads the calling thread's parallel_for uses.
inline void set_thread_count(int count) { omp_set_num_threads(count); }

/// Returns how many threads the calling thread's parallel_for uses.
inline int thread_count() { return omp_get_max_threads(); }

/// Sets the thread count for as long as it lives, and then restores the previous one.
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
