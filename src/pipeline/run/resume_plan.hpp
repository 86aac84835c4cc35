#pragma once

#include <mutex>

#include "pipeline/run/output_folder.hpp"

namespace vrecon {

/// Decides which frames a run keeps as the folder has them. Of the others it notes the digest of their input.
class ResumePlan {
 public:
  /// `all_numbers` are those of the capture's frames, if they are known. A run in real time keeps any mesh of the same
  /// images, whether it is resumed or not.
  ResumePlan(const OutputFolder& folder, std::span<const std::int64_t> all_numbers, WindowReach reach, bool resumes,
             bool is_real_time)
      : folder_(folder), all_numbers_(all_numbers), reach_(reach), resumes_(resumes), is_real_time_(is_real_time) {}

  bool keeps(std::int64_t number);
  const Records& kept() const { return kept_; }

  /// Any thread may call these two while another asks keeps().
  std::optional<std::uint64_t> pop_input_digest(std::int64_t number);
  std::int64_t kept_count() const;

 private:
  /// Returns a digest of all images that go into a frame's mesh.
  std::uint64_t window_digest(std::int64_t number);

  /// Returns what earlier parts of the run recorded of a frame, or null.
  const Record* earlier_record(std::int64_t number);

  /// Returns the earlier record of a frame if its input and its files are unchanged, and otherwise null.
  const Record* unchanged_record(std::int64_t number);

  /// Does the same, but keeps the frames of a take's group only all together.
  const Record* valid_record(std::int64_t number);

  /// Returns the record of a mesh that the folder has of these images, even one that was made in real time.
  const Record* record_of_mesh(std::int64_t number);

  const OutputFolder& folder_;
  std::span<const std::int64_t> all_numbers_;
  WindowReach reach_;
  bool resumes_, is_real_time_;
  std::map<std::int64_t, std::uint64_t> frame_digests_;
  std::map<std::int64_t, Records> earlier_by_block_;
  std::map<std::int64_t, const Record*> verdicts_;

  mutable std::mutex mutex_;  ///< Guards the next two.
  Records kept_;
  std::map<std::int64_t, std::uint64_t> input_digests_;
};

}  // namespace vrecon
