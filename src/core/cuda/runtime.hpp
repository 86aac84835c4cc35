#pragma once

namespace vrecon::cuda {

/// Throws an Error if the last kernel could not be started, which is always so in a build without CUDA.
void check_launch();

}  // namespace vrecon::cuda
