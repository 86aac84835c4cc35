#pragma once

#include <memory>
#include <vrecon/io/stored_capture.hpp>

namespace vrecon {

struct CaptureOptions {
  std::optional<Path> rig_file;  ///< Replaces the folder's own rig.json.
  FrameRange frames;
  ClockOptions clocks;  ///< Applies where the images are named by their times.
};

/// The frames of a capture folder (docs/capture.md). Images are paired by the frame numbers or times in their names.
class CaptureFolder : public StoredCapture {
 public:
  explicit CaptureFolder(const Path& folder, const CaptureOptions& options = {});
  CaptureFolder(const Path& folder, Rig rig, const FrameRange& frames = {}, const ClockOptions& clocks = {});

 private:
  struct Contents;

  View read_depth_and_mask(std::size_t index, std::size_t camera) const override;
  void read_photo(std::size_t index, std::size_t camera, View& view) const override;
  std::array<std::string, 3> read_stored_bytes(std::size_t index, std::size_t camera) const override;

  std::shared_ptr<const Contents> contents_;
};

/// Adds one frame's images to a capture folder.
void write_frame(const Path& folder, const Rig& rig, const FrameSet& frame);

}  // namespace vrecon
