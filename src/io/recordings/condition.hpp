#pragma once

#include <cstdint>

namespace vrecon {

/// The damage that a pass through a recording came across.
struct Condition {
  bool cut_off = false;             ///< The file ends before the recording did.
  std::int64_t damaged_places = 0;  ///< Stretches within the file that had to be passed over.
};

}  // namespace vrecon
