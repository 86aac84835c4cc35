#pragma once

#include <cstring>
#include <functional>
#include <iosfwd>
#include <vrecon/core/error.hpp>
#include <vrecon/core/files.hpp>

namespace vrecon {

/// A large file that several threads may read from at once, at any offset.
class BinaryFile {
 public:
  explicit BinaryFile(const Path& path);

  /// Reads a file that is open already. The caller keeps its descriptor.
  explicit BinaryFile(int descriptor);

  ~BinaryFile();
  BinaryFile(const BinaryFile&) = delete;
  BinaryFile& operator=(const BinaryFile&) = delete;

  std::int64_t size() const { return size_; }

  /// Returns `count` bytes, or fewer where the file ends.
  std::string read(std::int64_t offset, std::int64_t count) const;

  /// Visits all bytes, in pieces of one size but for the last.
  void for_each_piece(const std::function<void(std::string_view)>& visit) const;

  /// Returns where `pattern` next occurs, at `offset` or after it.
  std::optional<std::int64_t> find(std::string_view pattern, std::int64_t offset) const;

 private:
  int descriptor_ = -1;
  std::int64_t size_ = 0;
};

/// Reads little-endian values from the front of some bytes. It throws a FrameError where they end too early.
struct ByteReader {
  std::string_view rest;

  std::string_view read(std::size_t count) {
    if (count > rest.size()) throw FrameError("a record is damaged: it ends {} bytes early", count - rest.size());
    const std::string_view front = rest.substr(0, count);
    rest.remove_prefix(count);
    return front;
  }

  template <class T>
  T get() {
    T value{};
    std::memcpy(&value, std::to_address(read(sizeof(T)).begin()), sizeof(T));
    return value;
  }

  /// Reads a 32-bit length and then that many bytes, as ROS stores text and arrays.
  std::string_view counted() { return read(get<std::uint32_t>()); }
};

struct ByteWriter {
  std::string bytes;

  template <class T>
  void put(const T& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
  }

  void put_counted(std::string_view more) {
    put(std::uint32_t(more.size()));
    bytes += more;
  }
};

/// Returns whether anything has this name, be it only a link that leads nowhere.
inline bool is_taken(const Path& path) { return exists(symlink_status(path)); }

/// Does what write_file does, for a file that is too large to hold in memory: `write` puts the bytes into a stream.
/// `before_renaming` is shown the finished file under its temporary name, while any earlier file is still at `path`.
void write_streamed_file(const Path& path, const std::function<void(std::ostream&)>& write,
                         const std::function<void(const Path&)>& before_renaming = {});

}  // namespace vrecon
