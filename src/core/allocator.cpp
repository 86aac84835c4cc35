#include "core/allocator.hpp"

#include <malloc.h>

#include <cstdlib>
#include <mutex>

namespace vrecon {

void keep_freed_memory() {
  static std::once_flag once;
  std::call_once(once, [] {
    constexpr int kMegabyte = 1 << 20;
    for (const char* variable : {"GLIBC_TUNABLES", "MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_"}) {
      if (std::getenv(variable) != nullptr) return;
    }
    mallopt(M_MMAP_THRESHOLD, 32 * kMegabyte);
    mallopt(M_TRIM_THRESHOLD, 256 * kMegabyte);
  });
}

}  // namespace vrecon
