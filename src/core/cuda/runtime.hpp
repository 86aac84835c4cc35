#pragma once

namespace vrecon::cuda {

/// Throws if the last launch was refused.
void check_launch();

}  // namespace vrecon::cuda
