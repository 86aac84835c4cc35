#pragma once

namespace vrecon {

/// Makes glibc's allocator keep up to 256 MB of the memory that is freed, in the whole process. Each frame needs what
/// the last one freed, and memory that was handed back to the system costs a page fault every 4 kB when it is allocated
/// again. vrecon's programs call this, and the library never does.
void keep_freed_memory();

}  // namespace vrecon
