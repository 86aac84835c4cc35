#include "io/recordings/live_capture.hpp"

#include <algorithm>
#include <thread>
#include <utility>

namespace vrecon {
namespace {

Rig with_rate_of(const std::vector<std::unique_ptr<LiveCamera>>& cameras, Rig rig) {
  rig.fps = common_fps(cameras);
  validate(rig);
  return rig;
}

}  // namespace

LiveCapture::LiveCapture(std::vector<std::unique_ptr<LiveCamera>> cameras, Rig rig, const OpenOptions& options)
    : cameras_(std::move(cameras)),
      rig_(with_rate_of(cameras_, std::move(rig))),
      range_(options.frames),
      offsets_us_(given_offsets_us(rig_, options.clocks)),
      pairer_(cameras_.size(), 1e6 / rig_.fps),
      waiting_(cameras_.size()),
      has_stopped_(cameras_.size()) {}

std::vector<std::optional<std::int64_t>> LiveCapture::await_images() {
  std::vector<std::optional<std::int64_t>> times_us(cameras_.size());
  for (std::size_t camera = 0; camera < cameras_.size(); ++camera) {
    std::optional<View>& view = waiting_[camera];
    if (!view && !has_stopped_[camera]) {
      view = cameras_[camera]->next();
      has_stopped_[camera] = !view;
      if (!view) continue;
      for (std::optional<std::int64_t>* time_us : {&view->depth_time_us, &view->color_time_us}) {
        if (*time_us) **time_us += offsets_us_[camera].value_or(0);
      }
    }
    if (view) times_us[camera] = view->depth_time_us;
  }
  return times_us;
}

std::optional<FrameSet> LiveCapture::await_frame() {
  constexpr int kMostAttempts = 30;  // After these, a frame that lacks a camera is better than none.
  for (int attempt = 1;; ++attempt) {
    const std::vector<std::optional<std::int64_t>> times_us = await_images();
    const auto running = std::ranges::count(has_stopped_, false);
    if (running == 0) return std::nullopt;
    const FramePairer::Group group = pairer_.next(times_us);
    FrameSet frame{group.number.value_or(0), std::vector<View>(cameras_.size())};
    for (const std::size_t camera : group.cameras)
      frame.views[camera] = std::exchange(waiting_[camera], std::nullopt).value_or(View{});
    if (group.number && (std::ssize(group.cameras) == running || attempt >= kMostAttempts)) return frame;
  }
}

std::optional<FrameSet> LiveCapture::next() {
  while (std::optional<FrameSet> frame = await_frame()) {
    if (!first_number_) first_number_ = frame->number;
    frame->number -= *first_number_;
    if (frame->number >= range_.end) break;
    if (frame->number >= range_.first) return frame;
  }
  return std::nullopt;
}

std::optional<FrameSet> LiveCapture::snapshot() {
  constexpr std::chrono::milliseconds kPause(500);
  std::this_thread::sleep_for(kPause);
  return await_frame();
}

}  // namespace vrecon
