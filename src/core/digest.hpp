#pragma once

#include <cstdint>
#include <functional>
#include <ranges>
#include <string_view>

#include "core/binary_file.hpp"
#include "core/bytes.hpp"

namespace vrecon {

/// A hash of arrays, to notice that input has changed. It is no defence against forgery.
class Digest {
 public:
  /// Mixes the bytes of an array into the hash. The order of the calls matters.
  template <std::ranges::contiguous_range Values>
  Digest& add(const Values& values) {
    value_ = (value_ ^ std::hash<std::string_view>()(as_chars(values))) * kFnvPrime;
    return *this;
  }

  std::uint64_t value() const { return value_; }

 private:
  static constexpr std::uint64_t kFnvPrime = 0x100000001B3U;  ///< The multiplier of the 64-bit FNV hash.

  std::uint64_t value_ = 1;
};

/// Returns a hash of a file that may be too large to hold in memory.
inline std::uint64_t digest_of(const BinaryFile& file) {
  Digest digest;
  file.for_each_piece([&](std::string_view bytes) { digest.add(bytes); });
  return digest.value();
}

}  // namespace vrecon
