#pragma once

#include <vrecon/core/types.hpp>

namespace vrecon {

/// Returns the pixel that is nearest to a coordinate of -0.5 or more. That limit makes it three times as quick as
/// round_int(), and a kernel waits for it before each read of an image.
VRECON_HOST_DEVICE constexpr int nearest_px(float x) {
  return int(x + 0.5f);  // NOLINT(bugprone-incorrect-roundings): it is not negative.
}

}  // namespace vrecon
