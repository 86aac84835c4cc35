#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vrecon/core/error.hpp>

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

template <class Enum, std::size_t Count>
std::string list_names(const Names<Enum, Count>& names, std::string_view separator) {
  std::string text;
  for (const auto& [name, value] : names) text.append(text.empty() ? "" : separator).append(name);
  return text;
}

/// Returns the value that a word stands for. Throws an Error that names `option` and lists the words if it is none.
template <class Enum, std::size_t Count>
Enum value_of(std::string_view word, const Names<Enum, Count>& names, std::string_view option) {
  for (const auto& [name, value] : names) {
    if (name == word) return value;
  }
  throw Error(R"({} is "{}"; expected "{}")", option, word, list_names(names, "\" or \""));
}

}  // namespace vrecon
