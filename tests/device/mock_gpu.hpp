#pragma once

#include <cstdint>

namespace vrecon::test {

/// These count what the mock GPU has been asked to do.
struct GpuCalls {
  std::int64_t launches = 0;   ///< A scan or a sort counts as one.
  std::int64_t few_teams = 0;  ///< So many of those ran tasks on fewer than 16 blocks.
  std::int64_t uploads = 0;
  std::int64_t downloads = 0;
  /// So many times the CPU had to wait. A wait ends when all that is in its stream is done.
  std::int64_t waits = 0;
};

/// Returns the calls since the last time.
GpuCalls take_gpu_calls();

}  // namespace vrecon::test
