#include "core/cuda/runtime.hpp"

#include <vrecon/core/device.hpp>
#include <vrecon/core/error.hpp>

#ifdef VRECON_WITH_CUDA
#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <list>
#include <memory>
#include <mutex>
#include <utility>

#include "core/cuda/status.hpp"
#endif

namespace vrecon::cuda {

#ifdef VRECON_WITH_CUDA

namespace {

thread_local cudaStream_t own_stream = nullptr;

/// Pinned memory, which a GPU can read or write while the CPU goes on.
struct Staging {
  void* memory = nullptr;
  std::size_t bytes = 0;
  cudaEvent_t copied = nullptr;  ///< Fires when the last copy through the memory is done.
  bool is_lent = false;
};

bool has_happened(cudaEvent_t event) {
  const cudaError_t status = cudaEventQuery(event);
  if (status == cudaErrorNotReady) cudaGetLastError();  // No failure, so it must not be blamed on a launch.
  return status == cudaSuccess;
}

/// Lends staging memory for as long as the result lives. Pinning memory takes milliseconds, so it is kept for the next
/// frame, and is never given back to the system.
std::shared_ptr<const Staging> borrow_staging(std::size_t least_bytes) {
  constexpr std::size_t kSmallestBytes = 4096;
  static std::mutex mutex;
  static std::list<Staging> pool;

  // Sizes are rounded up to a power of 2, so that those of one frame fit the next.
  const std::size_t bytes = std::bit_ceil(std::max(least_bytes, kSmallestBytes));
  const std::scoped_lock alone(mutex);
  auto found = std::ranges::find_if(pool, [&](const Staging& staging) {
    return staging.bytes == bytes && !staging.is_lent && has_happened(staging.copied);
  });
  if (found == pool.end()) {
    Staging fresh{.bytes = bytes};
    check(cudaMallocHost(&fresh.memory, bytes), "no more memory could be pinned for the GPU");
    check(cudaEventCreateWithFlags(&fresh.copied, cudaEventDisableTiming), kGpuFailed);
    found = pool.insert(pool.end(), fresh);
  }
  found->is_lent = true;
  return {&*found, [](Staging* staging) {
            const std::scoped_lock returning(mutex);
            staging->is_lent = false;
          }};
}

}  // namespace

void check(cudaError_t status, std::string_view context) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears the error, so that it is not blamed on the next launch.
  throw Error("{}: {}", context, cudaGetErrorString(status));
}

void check_usable() {
  const auto expect = [](cudaError_t status) {
    check(status, "the device is cuda, but no GPU can be used (expected cpu or auto here)");
  };
  int device = 0;
  cudaMemPool_t pool = nullptr;
  // The pool keeps all released memory, so that the next frame need not ask the driver for it again.
  std::uint64_t keep_all = std::numeric_limits<std::uint64_t>::max();
  expect(cudaGetDevice(&device));
  expect(cudaDeviceGetDefaultMemPool(&pool, device));
  expect(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all));
}

void check_launch() { check(cudaGetLastError(), "a kernel could not be started on the GPU"); }

void synchronize() { check(cudaStreamSynchronize(own_stream), kGpuFailed); }

cudaStream_t current_stream() { return own_stream; }

void open_stream() {
  cudaEvent_t so_far = nullptr;
  check(cudaEventCreateWithFlags(&so_far, cudaEventDisableTiming), kGpuFailed);
  const std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)> owner(so_far, cudaEventDestroy);
  check(cudaEventRecord(so_far, nullptr), kGpuFailed);
  check(cudaStreamCreateWithFlags(&own_stream, cudaStreamNonBlocking), kGpuFailed);
  check(cudaStreamWaitEvent(own_stream, so_far, cudaEventWaitDefault), kGpuFailed);
}

void close_stream() noexcept {
  cudaStreamSynchronize(own_stream);
  cudaStreamDestroy(std::exchange(own_stream, nullptr));
}

void* allocate(std::size_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMallocAsync(&memory, bytes, own_stream);
  if (status != cudaSuccess) check(status, fmt::format("the GPU did not give {} MB more", 1 + bytes / 1'000'000));
  return memory;
}

void release(void* memory) noexcept { cudaFreeAsync(memory, own_stream); }

void copy(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, own_stream), kGpuFailed);
}

void upload(void* to, const void* from, std::size_t bytes) {
  const std::shared_ptr<const Staging> staging = borrow_staging(bytes);
  std::memcpy(staging->memory, from, bytes);
  copy(to, staging->memory, bytes);
  check(cudaEventRecord(staging->copied, own_stream), kGpuFailed);
}

AwaitBytes start_download(const void* from, std::size_t bytes) {
  const std::shared_ptr<const Staging> staging = borrow_staging(bytes);
  copy(staging->memory, from, bytes);
  check(cudaEventRecord(staging->copied, own_stream), kGpuFailed);
  return [staging, stream = own_stream]() -> const void* {
    // Waiting for the whole stream also ends the downloads that were started after this one.
    if (!has_happened(staging->copied)) check(cudaStreamSynchronize(stream), kGpuFailed);
    return staging->memory;
  };
}

#else

void check_usable() {
  throw Error("the device is cuda, but this vrecon was built without nvcc, and can use no GPU; expected cpu or auto");
}

void check_launch() { check_usable(); }
void synchronize() { check_usable(); }
void open_stream() { check_usable(); }
void close_stream() noexcept {}
void release(void* /*memory*/) noexcept {}
void copy(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) { check_usable(); }
void upload(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) { check_usable(); }

void* allocate(std::size_t /*bytes*/) {
  check_usable();
  return nullptr;
}

AwaitBytes start_download(const void* /*from*/, std::size_t /*bytes*/) {
  check_usable();
  return {};
}

#endif

}  // namespace vrecon::cuda
