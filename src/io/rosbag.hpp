#pragma once

#include <cstring>
#include <fstream>
#include <map>
#include <vrecon/core/error.hpp>
#include <vrecon/core/files.hpp>

namespace vrecon {

/// Takes values from the front of some bytes, as ROS 1 lays them out.
struct RosBytes {
  std::string_view rest;

  std::string_view take(std::size_t count) {
    if (count > rest.size()) throw Error("a record is damaged: it ends {} bytes early", count - rest.size());
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }
  template <class T>
  T get() {
    T value{};
    std::memcpy(&value, std::to_address(take(sizeof(T)).begin()), sizeof(T));
    return value;
  }
  std::string_view text() { return take(get<std::uint32_t>()); }
};

/// A ROS 1 bag as a list of chunks. It ignores the bag's index, which a recording that was cut off lacks, and without
/// which librealsense will not open one.
class RosBag {
 public:
  struct Message {
    std::string topic, bytes;
  };

  explicit RosBag(const Path& path);

  std::size_t size() const { return chunks_.size(); }
  bool is_cut_off() const { return cut_off_; }

  /// A topic is named only in the chunk that first uses it; until that has been read, its messages are left out.
  std::vector<Message> read(std::size_t chunk);

 private:
  struct Chunk {
    std::uint64_t offset;
    std::uint32_t stored_bytes, bytes;
    bool compressed;
  };

  std::string read_bytes(std::uint64_t offset, std::size_t count);

  std::ifstream file_;
  std::vector<Chunk> chunks_;
  std::map<std::uint32_t, std::string> topics_;
  bool cut_off_ = false;
};

}  // namespace vrecon
