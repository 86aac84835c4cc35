#include <algorithm>
#include <vrecon/camera/frame_source.hpp>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>

namespace vrecon {

std::optional<FrameSet> FrameStore::try_read(std::int64_t number, bool with_color) const try {
  if (!std::ranges::binary_search(index().all_numbers, number)) return std::nullopt;
  return read(number, with_color);
} catch (const Error&) {
  return std::nullopt;  // The error is reported when this frame's turn comes.
}

void sample_frames(FrameSource& source, int count, bool with_color, const std::function<void(FrameSet)>& visit) {
  const FrameStore* store = source.store();
  if (store == nullptr) {
    for (int i = 0; i < count; ++i) {
      std::optional<FrameSet> frame = source.snapshot();
      if (!frame) break;
      visit(*std::move(frame));
    }
    return;
  }
  const CaptureIndex& index = store->index();
  const std::span numbers(std::ranges::lower_bound(index.all_numbers, index.all_running.first),
                          std::ranges::lower_bound(index.all_numbers, index.all_running.end));
  const std::int64_t shown = std::min<std::int64_t>(count, std::ssize(numbers));
  for (std::int64_t first = 0; first < shown; first += thread_count()) {
    std::vector<std::optional<FrameSet>> frames(std::min<std::int64_t>(thread_count(), shown - first));
    parallel_for(std::ssize(frames), [&](std::int64_t i) {
      frames[i] = store->try_read(numbers[sampled_index(first + i, shown, std::ssize(numbers))], with_color);
    });
    for (std::optional<FrameSet>& frame : frames) {
      if (frame) visit(*std::move(frame));
    }
  }
}

std::vector<FrameSet> sample_frames(FrameSource& source, int count, bool with_color) {
  std::vector<FrameSet> frames;
  sample_frames(source, count, with_color, [&](FrameSet frame) { frames.push_back(std::move(frame)); });
  return frames;
}

}  // namespace vrecon
