#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

namespace vrecon::cuda {

/// The context of an error that any earlier work on the GPU may have caused.
inline constexpr std::string_view kGpuFailed = "the GPU failed";

/// Throws an Error that starts with `context` unless the status is a success.
void check(cudaError_t status, std::string_view context);

}  // namespace vrecon::cuda
