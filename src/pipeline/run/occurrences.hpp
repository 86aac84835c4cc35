#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace vrecon {

/// A set of frame numbers, kept as stretches of consecutive ones.
struct FrameNumbers {
  using Stretch = std::pair<std::int64_t, std::int64_t>;  ///< The first number and the last.
  std::vector<Stretch> stretches;

  /// Numbers must be added in rising order.
  void add(Stretch stretch);
  void add(const FrameNumbers& later);

  std::int64_t count() const;

  /// Returns words such as "3-5, 9", which stay short however many stretches there are.
  std::string describe() const;
};

/// Gathers the messages of many frames by their causes, so that each cause takes one line.
struct Occurrences {
  struct Cause {
    std::string first_message;
    FrameNumbers frames;
  };
  std::map<std::string, Cause> causes;

  /// Frames must be added in rising order. Returns whether this is the first message of its cause.
  bool add(std::int64_t number, const std::string& message);
  void add(const Occurrences& later);

  /// These return a line for each cause, in the order of their first frames.
  std::vector<std::string> describe_as_warnings() const;
  std::vector<std::string> describe_as_errors() const;
};

/// Two messages have one cause if they concern the same camera, and differ only in their numbers.
std::string cause_of(const std::string& message);

}  // namespace vrecon
