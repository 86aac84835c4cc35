#pragma once

#include <vrecon/core/buffer.hpp>
#include <vrecon/core/parallel.hpp>

#include "core/cuda/runtime.hpp"

/// How the CPU keeps from waiting for a GPU. Launches and uploads only join a queue, which is called a stream. The CPU
/// must wait when it reads a result, and the GPU then idles until it is given more. On the CPU all of this is free.
namespace vrecon {

/// While this lives, the calling thread's work goes to a stream of its own, and so can overlap that of other threads.
/// It sees the results of all earlier work in the default stream. The Buffers and Fetches that are made meanwhile must
/// not outlive it, or be used by other threads.
class OwnStream {
 public:
  explicit OwnStream(Device device) : is_open_(device == Device::kCuda) {
    if (is_open_) cuda::open_stream();
  }
  ~OwnStream() {
    if (is_open_) cuda::close_stream();
  }
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;

 private:
  bool is_open_;
};

/// Calls `work(i)`, which launches kernels on the device, for each i from 0 to `count` - 1. The calls run in parallel
/// for the CPU. For a GPU they stay on the calling thread, so that they go to its stream.
template <class Work>
void for_each_on(Device device, std::int64_t count, const Work& work) {
  if (device != Device::kCuda) return parallel_for(count, work);
  for (std::int64_t i = 0; i < count; ++i) work(i);
}

/// Brings a buffer's values to the CPU. Start several before reading any, and they cost one wait together. Values that
/// lie on the CPU are not copied, so the buffer must stay as it is until they have been read.
template <class T>
class Fetch {
 public:
  /// Fetches the values from `first` to the end.
  explicit Fetch(const Buffer<T>& buffer, std::int64_t first = 0)
      : data_(buffer.data() + first), size_(buffer.size() - first) {
    if (buffer.device() == Device::kCuda && size_ > 0) await_ = cuda::start_download(data_, size_ * sizeof(T));
  }

  /// Waits for the values, and returns them. They last as long as this object.
  std::span<const T> values() const { return {await_ ? static_cast<const T*>(await_()) : data_, size_}; }

 private:
  const T* data_;
  std::size_t size_;
  cuda::AwaitBytes await_;
};

/// Returns how many rounds a search should take before it reads whether it is done. That is free on the CPU. A GPU
/// takes as many as are usually needed, since a round with nothing to do costs less than a wait.
inline int rounds_between_checks(Device device, int usual_rounds) { return device == Device::kCuda ? usual_rounds : 1; }

}  // namespace vrecon
