#include <malloc.h>

#include <vrecon/core/allocator.hpp>

namespace vrecon {

void keep_freed_memory() {
  constexpr int kMegabyte = 1 << 20;
  mallopt(M_MMAP_THRESHOLD, 32 * kMegabyte);
  mallopt(M_TRIM_THRESHOLD, 256 * kMegabyte);
}

}  // namespace vrecon
