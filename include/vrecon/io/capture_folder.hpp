#pragma once

#include <limits>
#include <map>
#include <vrecon/core/files.hpp>
#include <vrecon/sensor/frame.hpp>

namespace vrecon {

/// Frame numbers from `first` up to, but without, `end`.
struct FrameRange {
  std::int64_t first = 0;
  std::int64_t end = std::numeric_limits<std::int64_t>::max();

  bool contains(std::int64_t number) const { return number >= first && number < end; }

  FrameRange widened(int before, int after) const {
    return {std::max<std::int64_t>(first - before, 0), std::min(end, FrameRange{}.end - after) + after};
  }

  /// Reads "A:B"; either number may be left out.
  static FrameRange parse(std::string_view text);
};

/// "000012" for frame 12.
std::string frame_name(std::int64_t number);

/// The number that a file is named after, if it is.
std::optional<std::int64_t> frame_number(const Path& file);

struct CaptureOptions {
  std::optional<Path> rig_file;  ///< Instead of the folder's own rig.json.
  FrameRange frames;
};

/// The frames of a capture folder (docs/capture.md). Files are paired by their numbers.
class CaptureFolder : public FrameSource {
 public:
  explicit CaptureFolder(const Path& folder, const CaptureOptions& options = {});
  CaptureFolder(const Path& folder, Rig rig, const FrameRange& frames = {});

  const Rig& rig() const override { return rig_; }
  std::optional<FrameSet> next() override;
  std::optional<std::int64_t> size() const override { return std::ssize(numbers_); }
  void sample(int count, bool with_color, const Visitor& visit) override;
  void add_context(int before, int after) override { given_ = frames_.widened(before, after); }
  void pass_over(const FrameTest& unneeded) override { unneeded_ = unneeded; }
  std::uint64_t stamp(std::int64_t number) const override;

  /// The frames that any camera has a depth image for, in order.
  const std::vector<std::int64_t>& numbers() const { return numbers_; }
  FrameSet read(std::int64_t number, bool with_color = true) const;

 private:
  using Files = std::map<std::int64_t, Path>;
  struct CameraFiles {
    Path folder;
    Files depth, mask, color;
  };

  Rig rig_;
  FrameRange frames_, given_;  ///< Without and with context.
  FrameTest unneeded_;
  std::vector<CameraFiles> files_;
  std::vector<std::int64_t> all_numbers_, numbers_;
  std::size_t next_ = 0;
};

/// Adds one frame's images to a capture folder.
void write_frame(const Path& folder, const Rig& rig, const FrameSet& frame);

}  // namespace vrecon
