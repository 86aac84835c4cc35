#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace vrecon {

/// The words by which programs, reports and Python know the values of an enum. The default comes first.
template <class Enum, std::size_t Count>
using Names = std::array<std::pair<std::string_view, Enum>, Count>;

/// Returns the name of a value, which must be in the table.
template <class Enum, std::size_t Count>
std::string_view name_of(Enum value, const Names<Enum, Count>& names) {
  const auto entry = std::ranges::find_if(names, [&](const auto& named) { return named.second == value; });
  return entry->first;
}

}  // namespace vrecon
