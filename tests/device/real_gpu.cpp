#include "device/gpu.hpp"

namespace vrecon::test {

bool is_mock_gpu() { return false; }
void admit_tensors(bool /*admitted*/) {}

}  // namespace vrecon::test
