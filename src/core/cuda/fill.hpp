#pragma once

#include <vrecon/core/types.hpp>

namespace vrecon::cuda {

struct Fill {
  unsigned char* to = nullptr;
  int bytes = 0;
  std::array<unsigned char, 128> value{};

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    for (int b = 0; b < bytes; ++b) to[i * bytes + b] = value[b];
  }
};

}  // namespace vrecon::cuda
