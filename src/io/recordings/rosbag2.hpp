#pragma once

#include <functional>
#include <map>
#include <memory>

#include "core/binary_file.hpp"
#include "io/recordings/condition.hpp"

struct sqlite3;

namespace vrecon {

/// A ROS 2 bag: an SQLite database with a table of topics and one of messages.
class RosBag2 {
 public:
  struct Message {
    std::int64_t id = 0;
    std::string_view topic;
  };

  explicit RosBag2(const Path& path);

  /// Shows the messages in the order that they are stored in, until `visit` returns false. It reads none of their data.
  Condition scan(const std::function<bool(const Message&)>& visit) const;

  /// Returns a message in CDR, decompressed if it was stored with Zstandard. Throws a FrameError if it is damaged.
  std::string load(std::int64_t id) const;

 private:
  std::shared_ptr<sqlite3> database_;
  std::map<std::int64_t, std::string> topics_;
};

/// Reads the fields of a ROS 2 message from its little-endian CDR, in which each number is aligned to its own size.
class CdrReader {
 public:
  explicit CdrReader(std::string_view message);

  std::uint8_t byte() { return bytes_.get<std::uint8_t>(); }
  std::uint32_t number();
  std::string_view byte_array() { return bytes_.read(number()); }
  std::string_view text();

 private:
  ByteReader bytes_;
  std::size_t size_ = 0;
};

/// Throws a FrameError if the bytes are damaged, or would make more than any image has.
std::string decompress_zstd(std::string_view compressed);

}  // namespace vrecon
