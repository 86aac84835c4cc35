#pragma once

#include <cstddef>
#include <functional>

struct CUstream_st;  // NOLINT(readability-identifier-naming): a cudaStream_t points to this.

/// What the library's own sources need of the CUDA runtime, beyond core/device.hpp. Only a download makes the CPU wait.
namespace vrecon::cuda {

/// Throws an Error if the last kernel could not be started, which is always so in a build without CUDA.
void check_launch();

/// Returns the stream that the calling thread's work goes to. It is the default stream, unless the thread has opened
/// one.
CUstream_st* current_stream();

/// Gives the calling thread a stream of its own, which starts after all that is in the default stream so far.
void open_stream();

/// Waits for the calling thread's own stream, and goes back to the default one.
void close_stream() noexcept;

/// Copies bytes to the GPU. The caller may change or free them as soon as this returns.
void upload(void* to, const void* from, std::size_t bytes);

/// Calling this waits for a download, and returns its bytes. They last as long as the function does.
using AwaitBytes = std::function<const void*()>;

/// Starts to copy bytes from the GPU, as they will be after all earlier work.
AwaitBytes start_download(const void* from, std::size_t bytes);

/// Replaces each value by the sum of those before it.
void exclusive_sum(int* values, int count);

/// Sorts pairs by the lowest `key_bits` bits of their keys. Pairs with equal keys keep their order.
void sort_pairs(const int* keys, const int* values, int count, int key_bits, int* sorted_keys, int* sorted_values);

}  // namespace vrecon::cuda
