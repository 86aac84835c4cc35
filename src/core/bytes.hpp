#pragma once

#include <iterator>
#include <string_view>

namespace vrecon {

/// Returns the bytes of a vector, an array or a span of plain values, as they lie in memory.
template <class Values>
std::string_view as_chars(const Values& values) {
  return {reinterpret_cast<const char*>(std::data(values)), std::size(values) * sizeof(*std::data(values))};
}

}  // namespace vrecon
