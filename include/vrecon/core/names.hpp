#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace vrecon {

/// The words by which programs, reports and Python know the values of an enum. The default comes first.
template <class Enum, std::size_t Count>
using Names = std::array<std::pair<std::string_view, Enum>, Count>;

template <class Enum, std::size_t Count>
std::string_view name_of(Enum value, const Names<Enum, Count>& names) {
  return std::ranges::find(names, value, &Names<Enum, Count>::value_type::second)->first;
}

}  // namespace vrecon
