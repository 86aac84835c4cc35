#pragma once

#include <algorithm>
#include <vector>

namespace vrecon {

/// The value that this share of `values` lie below. There must be at least one; they are reordered.
template <class T>
T quantile(std::vector<T>& values, float share) {
  const auto rank = std::min(std::ptrdiff_t(share * float(values.size())), std::ssize(values) - 1);
  std::ranges::nth_element(values, values.begin() + rank);
  return values[rank];
}

}  // namespace vrecon
