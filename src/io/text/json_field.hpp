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

/// A JSON value together with its path in the file, so that every error can say which field is wrong. The accessors
/// throw an Error if the value is not of the kind that they read.
struct JsonField {
  const Json& value;
  std::string name;    ///< What errors call this value, such as "cam0: depth.fx".
  std::string prefix;  ///< What errors put before the keys of its members, such as "cam0: depth.".

  /// Throws an Error that reads "NAME is VALUE; expected EXPECTED".
  [[noreturn]] void refuse(std::string_view expected) const;

  /// Returns an object's member, or nothing if it is absent or null.
  std::optional<JsonField> find(std::string_view key) const;

  /// Returns a member that must be there. If it is not, the error says that `expected` was expected.
  JsonField at(std::string_view key, std::string_view expected) const;

  /// Returns one element of a list. The caller must have checked that it exists.
  JsonField item(std::size_t index) const;
  std::vector<JsonField> items() const;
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

/// Bounds on what a file may hold. Parsing takes time with the square of the objects in a list and of the keys in an
/// object, so readers that allow many bytes limit those two as well.
struct JsonLimits {
  std::uintmax_t bytes = 0;
  int objects = std::numeric_limits<int>::max();  ///< In the whole file.
  int keys = std::numeric_limits<int>::max();     ///< In any one object.
};

/// Values may nest this many levels deep, which keeps recursive readers from overflowing the stack.
inline constexpr int kMaxNesting = 16;

/// Parses JSON, which may have comments. It refuses a text that exceeds the limits, and a key that is given twice,
/// of which the parser would silently keep one value.
Json parse_json(const std::string& text, const JsonLimits& limits);

/// Reads a file, parses it with `parse`, and hands its root to `use`. An Error from either is made to name the file.
void read_json(const Path& path, const JsonLimits& limits, const std::function<void(const JsonField&)>& use,
               Json (*parse)(const std::string&, const JsonLimits&) = parse_json);

}  // namespace vrecon
