#include "core/cuda/runtime.hpp"

#include <vrecon/core/device.hpp>
#include <vrecon/core/error.hpp>

#ifdef VRECON_WITH_CUDA
#include <cuda_runtime_api.h>

#include <limits>
#endif

namespace vrecon::cuda {

#ifdef VRECON_WITH_CUDA

namespace {

/// Throws an Error that starts with `context` unless the status is a success.
void check(cudaError_t status, std::string_view context) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // This clears the error, so that it is not blamed on the next launch.
  throw Error("{}: {}", context, cudaGetErrorString(status));
}

}  // namespace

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
void synchronize() { check(cudaStreamSynchronize(nullptr), "the GPU failed"); }

void* allocate(std::size_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMallocAsync(&memory, bytes, nullptr);
  if (status != cudaSuccess) check(status, fmt::format("the GPU did not give {} MB more", 1 + bytes / 1'000'000));
  return memory;
}

void release(void* memory) noexcept { cudaFreeAsync(memory, nullptr); }

void copy(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "the GPU failed");
}

#else

void check_usable() {
  throw Error("the device is cuda, but this vrecon was built without nvcc, and can use no GPU; expected cpu or auto");
}
void check_launch() { check_usable(); }
void synchronize() { check_usable(); }
void release(void* /*memory*/) noexcept {}
void copy(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) { check_usable(); }

void* allocate(std::size_t /*bytes*/) {
  check_usable();
  return nullptr;
}

#endif

}  // namespace vrecon::cuda
