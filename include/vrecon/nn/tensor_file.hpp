#pragma once

#include <cstring>
#include <map>
#include <span>
#include <type_traits>
#include <vrecon/core/error.hpp>
#include <vrecon/core/files.hpp>

namespace vrecon {

/// A safetensors file in memory: named arrays and a few lines of text. Weights, checkpoints and training samples are
/// stored in this format. An array holds float, std::int32_t, std::uint16_t or std::int8_t.
class TensorFile {
 public:
  /// The entry "format" says what the arrays are.
  std::map<std::string, std::string> metadata;

  /// Throws an Error if the file is missing or damaged.
  static TensorFile read(const Path& path);
  /// Reads a file that is in memory already. `source` is its name in error messages.
  static TensorFile parse(std::string_view bytes, const std::string& source);
  void write(const Path& path) const;

  /// Stores a copy of `values`, in place of any array of that name. Without a `shape`, the array has one dimension.
  template <class T>
  void set(const std::string& name, std::span<const T> values, std::vector<std::int64_t> shape = {}) {
    if (shape.empty()) shape = {std::ssize(values)};
    entries_[name] = {.type = type_name<T>(),
                      .shape = std::move(shape),
                      .bytes = {reinterpret_cast<const char*>(values.data()), values.size_bytes()}};
  }

  /// Returns a copy of an array's values. Throws an Error if it is missing or has another type.
  template <class T>
  std::vector<T> get(const std::string& name) const {
    const Entry& found = entry(name);
    if (found.type != type_name<T>()) {
      throw Error("{}: \"{}\" holds {}; expected {}", source_, name, found.type, type_name<T>());
    }
    std::vector<T> values(found.bytes.size() / sizeof(T));
    if (!values.empty()) std::memcpy(values.data(), found.bytes.data(), values.size() * sizeof(T));
    return values;
  }

  bool contains(const std::string& name) const { return entries_.contains(name); }
  /// Returns an array's size along each dimension. Throws an Error if it is missing.
  const std::vector<std::int64_t>& shape(const std::string& name) const { return entry(name).shape; }

  /// Throws unless the metadata's "format" is `format`.
  void expect_format(const std::string& format) const;
  /// Returns the name that the file has in error messages.
  const std::string& source() const { return source_; }

 private:
  struct Entry {
    std::string type;
    std::vector<std::int64_t> shape;
    std::string bytes;
  };

  /// Returns the name that safetensors has for a type.
  template <class T>
  static const char* type_name() {
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, std::int32_t> || std::is_same_v<T, std::uint16_t> ||
                  std::is_same_v<T, std::int8_t>);
    if (std::is_same_v<T, float>) return "F32";
    if (std::is_same_v<T, std::int32_t>) return "I32";
    return std::is_same_v<T, std::uint16_t> ? "U16" : "I8";
  }
  const Entry& entry(const std::string& name) const;

  std::map<std::string, Entry> entries_;
  std::string source_;
};

}  // namespace vrecon
