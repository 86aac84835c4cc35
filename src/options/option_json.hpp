#pragma once

#include <nlohmann/json.hpp>
#include <vrecon/option_table.hpp>

namespace vrecon {

using Json = nlohmann::ordered_json;

inline Json describe_options(std::span<const Option> table) {
  const auto describe = []<class T>(const T& value) -> Json {
    if constexpr (std::is_same_v<T, std::monostate>) {
      return nullptr;
    } else if constexpr (std::is_same_v<T, FrameRange>) {
      if (value == FrameRange()) return nullptr;
      return {value.first, value.end != FrameRange().end ? Json(value.end) : Json()};
    } else if constexpr (std::is_same_v<T, std::vector<Path>>) {
      return value.empty() ? Json() : Json(std::vector<std::string>(value.begin(), value.end()));
    } else if constexpr (std::is_same_v<T, Path>) {
      return value.string();
    } else {
      return value;
    }
  };
  Json described = Json::object();
  for (const Option& option : table) {
    if (option.get) described[option.name] = std::visit(describe, option.get());
  }
  return described;
}

}  // namespace vrecon
