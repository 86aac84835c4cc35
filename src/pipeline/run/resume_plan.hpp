#pragma once

#include <mutex>

#include "pipeline/run/forwarding_source.hpp"
#include "pipeline/run/output_folder.hpp"

namespace vrecon {

/// A capture as one run reads it. Frames that a resumed run may keep are given only as context, or not read at all. Of
/// the others it notes what their records need: the stamp of their input, and the time that reading took.
class ResumePlan : public ForwardingSource {
 public:
  struct Reading {
    std::optional<std::uint64_t> stamp;
    double seconds = 0;
    bool is_kept = false;  ///< The frame is made only to be watched, since the folder has its mesh.
  };

  ResumePlan(FrameSource& source, const OutputFolder& folder, WindowReach reach, const OutputOptions& output);
  ~ResumePlan() override { source().pass_over({}); }
  ResumePlan(const ResumePlan&) = delete;
  ResumePlan& operator=(const ResumePlan&) = delete;

  std::optional<FrameSet> next() override;

  /// Any thread may call these three while another reads.
  Reading take_reading(std::int64_t number);
  Records kept() const;
  std::int64_t kept_count() const;

 private:
  /// Returns a digest of all images that go into a frame's mesh.
  std::uint64_t window_stamp(std::int64_t number);

  /// Returns what earlier parts of the run recorded of a frame, or null.
  const Record* earlier_record(std::int64_t number);

  /// Returns the earlier record of a frame if its input and its files are unchanged, and otherwise null.
  const Record* unchanged_record(std::int64_t number);

  /// Does the same, but keeps the frames of a take's group only all together.
  const Record* valid_record(std::int64_t number);

  /// Returns the record of a mesh that the folder has of these images, even one that was only made to be watched.
  const Record* record_of_mesh(std::int64_t number);

  /// Counts the frame of a record as kept, and returns whether there is one.
  bool keep(const Record* record);

  /// Keeps a frame that has a valid record, but only if no frame that is still to be made needs this one as a
  /// neighbour.
  bool keep_unread(std::int64_t number);

  const OutputFolder& folder_;
  WindowReach reach_;
  bool resumes_, is_watched_;
  std::map<std::int64_t, std::uint64_t> stamps_;
  std::map<std::int64_t, Records> earlier_by_block_;
  std::map<std::int64_t, const Record*> verdicts_;

  mutable std::mutex mutex_;  ///< It guards the next two.
  Records kept_;
  std::map<std::int64_t, Reading> readings_;
};

}  // namespace vrecon
