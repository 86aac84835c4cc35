#pragma once

#include <vrecon/core/device.hpp>

/// The tests of this folder are linked twice: with mock_gpu.cpp, and with real_gpu.cpp.
namespace vrecon::test {

bool is_mock_gpu();

/// The mock's tensors lie in the CPU's memory, so kernels that train must be let at that.
void admit_tensors(bool admitted);

/// Skips the test if there is no GPU.
Device gpu();

}  // namespace vrecon::test
