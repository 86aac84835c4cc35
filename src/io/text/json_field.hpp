#pragma once

#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <vrecon/core/error.hpp>
#include <vrecon/core/files.hpp>
#include <vrecon/core/types.hpp>

namespace vrecon {

using Json = nlohmann::ordered_json;

/// A JSON value that knows what to call itself in an error.
struct JsonField {
  const Json& value;
  std::string name;    ///< Such as "cam0: depth.fx".
  std::string prefix;  ///< What its members' names start with.

  [[noreturn]] void refuse(std::string_view expected) const;
  std::optional<JsonField> find(std::string_view key) const;
  JsonField at(std::string_view key, std::string_view expected) const;
  JsonField item(std::size_t index) const;
  std::vector<JsonField> items() const;  ///< Throws unless it is a list.
  int whole_number() const;

  template <class T = float>
  T number() const {
    if (!value.is_number() || !std::isfinite(value.get<T>())) refuse("a number");
    return value.get<T>();
  }

  template <int Count, class T = float>
  Eigen::Vector<T, Count> numbers() const {
    if (!value.is_array() || value.size() != Count) refuse(fmt::format("a list of {} numbers", Count));
    Eigen::Vector<T, Count> result;
    for (int i = 0; i < Count; ++i) result[i] = item(i).number<T>();
    return result;
  }
};

/// Parsing takes time with the square of the objects in a list and of the keys in an object, so large files limit both.
struct JsonLimits {
  std::uintmax_t bytes = 0;
  int objects = std::numeric_limits<int>::max();
  int keys = std::numeric_limits<int>::max();
};

inline constexpr int kMaxNesting = 16;

/// Refuses deep nesting, and a key given twice, where the parser would silently keep one of the values.
Json parse_json(const std::string& text, const JsonLimits& limits);

/// Hands a file's value to `use`, and names the file in any error.
void read_json(const Path& path, const JsonLimits& limits, const std::function<void(const JsonField&)>& use,
               Json (*parse)(const std::string&, const JsonLimits&) = parse_json);

}  // namespace vrecon
