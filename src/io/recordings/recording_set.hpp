#pragma once

#include <vrecon/io/capture.hpp>

#include "io/recordings/recording.hpp"

namespace vrecon {

/// The recordings of a rig's cameras as one capture. Frame 0 holds the earliest image of any camera.
class RecordingSet : public StoredCapture {
 public:
  /// One recording for each camera of the rig, in its order.
  RecordingSet(std::vector<std::unique_ptr<Recording>> recordings, Rig rig, const OpenOptions& options);

 private:
  struct Track {
    std::unique_ptr<Recording> recording;
    ImageIndex index;
    ImageMatches photos;
    std::int64_t offset_us = 0;  ///< Already added to the times in the index.
  };

  void add_warnings_about(std::size_t camera, const ClockOptions& clocks);
  FrameRange find_all_running() const;
  std::optional<RecordedSound> find_sound() const;  ///< Of the first recording that has any.

  /// Null where the camera has no such image in the frame.
  const StoredImage* depth_in(std::size_t index, std::size_t camera) const;
  const StoredImage* photo_in(std::size_t index, std::size_t camera) const;

  View read_depth_and_mask(std::size_t index, std::size_t camera) const override;
  void read_photo(std::size_t index, std::size_t camera, View& view) const override;
  std::array<std::string, 3> read_stored_bytes(std::size_t index, std::size_t camera) const override;

  std::vector<Track> tracks_;
  FrameTable table_;
};

}  // namespace vrecon
