#pragma once

#include <algorithm>
#include <vector>

namespace vrecon {

/// Returns the value that `share` of the values lie below; 0.5 gives the median. There must be at least one value. The
/// values are reordered.
template <class T>
T quantile(std::vector<T>& values, float share) {
  const auto rank = std::min(std::ptrdiff_t(share * float(values.size())), std::ssize(values) - 1);
  std::ranges::nth_element(values, values.begin() + rank);
  return values[rank];
}

}  // namespace vrecon
