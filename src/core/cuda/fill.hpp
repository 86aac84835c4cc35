#pragma once

#include <vrecon/core/types.hpp>

namespace vrecon::cuda {

/// Copies one value into each element of an array. It works on bytes, so that one kernel serves every Buffer type.
struct Fill {
  unsigned char* to = nullptr;
  int bytes = 0;  ///< The size of one element.
  std::array<unsigned char, 128> value{};

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    for (int b = 0; b < bytes; ++b) to[i * bytes + b] = value[b];
  }
};

}  // namespace vrecon::cuda
