#pragma once

#include <functional>
#include <map>

#include "calibration/registration.hpp"

namespace vrecon {

/// Returns at most `count` indices into a list of `size`, so ordered that every prefix is spread evenly: the middle,
/// then the quarters, and so on.
std::vector<std::int64_t> spread_indices(std::int64_t size, int count);

/// The scans of any frame of a capture, each made when it is first needed.
class CaptureScans {
 public:
  /// `numbers` are those of all frames, in order. `scan` returns nothing for a frame that is absent or bad, and may be
  /// called from several threads at once.
  CaptureScans(std::span<const std::int64_t> numbers, std::size_t cameras, std::function<Moment(std::int64_t)> scan)
      : numbers_(numbers), cameras_(cameras), scan_(std::move(scan)) {}

  std::int64_t size() const { return std::ssize(numbers_); }
  std::int64_t number_at(std::int64_t index) const { return numbers_[index]; }

  /// Returns the scans of the frame at this index. Camera c's is taken from `frame_shifts[c]` frames later.
  Moment at(std::int64_t index, std::span<const int> frame_shifts);

  /// Returns whether enough cameras see enough of a subject in this frame to compare them.
  bool shows_subject(std::int64_t index);

  /// Returns the indices, in order, of about `count` frames that show a subject. They are spread over the whole
  /// capture, from near its first such frame to near its last.
  std::vector<std::int64_t> choose_samples(int count);

 private:
  const Moment& scans_of(std::int64_t number);
  void scan_in_parallel(std::span<const std::int64_t> indices);

  std::span<const std::int64_t> numbers_;
  std::size_t cameras_;
  std::function<Moment(std::int64_t)> scan_;
  std::map<std::int64_t, Moment> cache_;
};

}  // namespace vrecon
