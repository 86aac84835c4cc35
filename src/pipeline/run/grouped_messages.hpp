#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>
#include <vrecon/core/warning.hpp>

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

/// Gathers the warnings of many frames by their causes, so that each cause takes one line. A cause is a code and a
/// camera. Errors, and the warnings that version 0.5.0 recorded, have neither, and are told apart by their words.
struct GroupedMessages {
  struct Cause {
    Warning first;
    FrameNumbers frames;
  };
  std::map<std::string, Cause> causes;

  /// Frames must be added in rising order.
  void add(std::int64_t number, const Warning& warning);
  void add(const GroupedMessages& later);

  /// Returns a line for each cause, in the order of their first frames.
  std::vector<Warning> describe() const;
};

inline Warning skipped_frame(std::string error) { return {WarningCode::kSkippedFrame, std::move(error)}; }

}  // namespace vrecon
