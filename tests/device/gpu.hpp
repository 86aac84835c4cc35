#pragma once

#include <vrecon/core/device.hpp>

/// The tests of this folder are linked twice: with mock_gpu.cpp, and with real_gpu.cpp.
namespace vrecon::test {

bool is_mock_gpu();

/// Lets kernels point to the CPU's memory, or forbids it again. Training needs this, since the mock's tensors lie
/// there.
void admit_tensors(bool admitted);

/// Returns the GPU, or skips the test if there is none.
Device gpu();

}  // namespace vrecon::test
