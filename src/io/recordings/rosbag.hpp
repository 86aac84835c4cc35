#pragma once

#include <functional>

#include "core/binary_file.hpp"
#include "io/recordings/condition.hpp"

namespace vrecon {

/// A ROS 1 bag, which holds its messages in chunks that may be compressed. This ignores the bag's index, which a
/// recording that was cut off lacks, and without which librealsense will not open one.
class RosBag {
 public:
  struct Message {
    std::string_view topic;
    std::string_view opening;  ///< The whole message, or at least its first kilobyte.
    std::int64_t chunk = 0;    ///< With `offset`, where `load` finds the message.
    std::int64_t offset = 0;
  };

  explicit RosBag(const Path& path) : file_(path) {}

  /// Shows the messages in the order that they are stored in, until `visit` returns false.
  Condition scan(const std::function<bool(const Message&)>& visit) const;

  /// Returns a whole message. Throws a FrameError if its chunk is damaged.
  std::string load(std::int64_t chunk, std::int64_t offset) const;

 private:
  BinaryFile file_;
};

}  // namespace vrecon
