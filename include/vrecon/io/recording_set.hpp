#pragma once

#include <deque>
#include <vrecon/io/capture_folder.hpp>
#include <vrecon/io/recording.hpp>

namespace vrecon {

/// The recordings of a rig's cameras as one capture. Images are paired by time, within half a frame. Frame 0 is the
/// earliest image of any camera, and a frame's number counts the periods since.
class RecordingSet : public FrameSource {
 public:
  /// One recording for each camera of the rig, in its order.
  RecordingSet(std::vector<std::unique_ptr<Recording>> recordings, Rig rig, const FrameRange& frames = {});

  const Rig& rig() const override { return rig_; }
  std::optional<FrameSet> next() override;
  std::optional<std::int64_t> size() const override { return size_; }
  void sample(int count, bool with_color, const Visitor& visit) override;
  void add_context(int before, int after) override;
  void pass_over(const FrameTest& unneeded) override { unneeded_ = unneeded; }
  std::vector<std::string> warnings() const override;
  void add_warning(const std::string& warning) { warnings_.push_back(warning); }

 private:
  struct Track {
    std::unique_ptr<Recording> recording;
    std::deque<Recording::Packet> depth, color;

    bool read();
    std::optional<std::int64_t> next_time_us();
    void seek(std::int64_t time_us);
    View take(double period_us, bool with_color);
  };

  std::int64_t number_at(std::int64_t time_us) const { return std::llround(double(time_us - zero_us_) / period_us_); }
  void set_clock();
  void go_to(std::int64_t number);
  std::optional<std::int64_t> next_number(std::vector<std::optional<std::int64_t>>& numbers);
  FrameSet take(std::int64_t number, const std::vector<std::optional<std::int64_t>>& numbers, bool with_color);

  std::vector<Track> tracks_;
  Rig rig_;
  std::vector<std::string> warnings_;
  FrameRange frames_, given_;  // Without and with context.
  FrameTest unneeded_;
  bool live_ = false;
  double period_us_ = 0;
  std::int64_t zero_us_ = 0, least_ = 0;             // least_ is the lowest number that may come next.
  std::int64_t shared_first_ = 0, shared_last_ = 0;  // While all cameras run.
  std::optional<std::int64_t> size_;
};

}  // namespace vrecon
