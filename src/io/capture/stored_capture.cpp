#include <algorithm>
#include <charconv>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/io/stored_capture.hpp>

#include "camera/lens_doubts.hpp"
#include "core/digest.hpp"
#include "io/image/claimed_size.hpp"
#include "io/image/reduced_photo.hpp"

namespace vrecon {
namespace {

std::optional<std::int64_t> parse_number(std::string_view text) {
  std::int64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, status] = std::from_chars(std::to_address(text.begin()), end, number);
  if (status != std::errc() || stop != end || text.starts_with('-')) return std::nullopt;
  return number;
}

}  // namespace

FrameRange FrameRange::parse(std::string_view text) {
  const std::size_t colon = text.find(':');
  const FrameRange all;
  if (colon != std::string_view::npos) {
    const auto first = colon == 0 ? all.first : parse_number(text.substr(0, colon));
    const auto end = colon + 1 == text.size() ? all.end : parse_number(text.substr(colon + 1));
    if (first && end && *first < *end) return {*first, *end};
  }
  throw Error("the frame range is \"{}\"; expected A:B with A below B, such as 10:20 for frames 10 to 19", text);
}

std::string frame_name(std::int64_t number) { return fmt::format("{:06}", number); }

std::optional<std::int64_t> frame_number(const Path& file) { return parse_number(file.stem().string()); }

StoredCapture::StoredCapture(Rig rig) : rig_(std::move(rig)) {
  validate(rig_);
  for (const Camera& camera : rig_.cameras) {
    std::ranges::copy(doubt_lenses(camera.name, camera.depth, camera.color), std::back_inserter(warnings_));
  }
}

void StoredCapture::set_frames(std::vector<std::int64_t> all_numbers, const FrameRange& range) {
  all_numbers_ = std::move(all_numbers);
  range_ = range;
  next_index_ = first_index_from(range.first);
  end_index_ = first_index_from(range.end);
  if (next_index_ >= end_index_) {
    throw Error("no frame is in the range asked for; the capture has frames {} to {}", all_numbers_.front(),
                all_numbers_.back());
  }
  numbers_.assign(all_numbers_.data() + next_index_, all_numbers_.data() + end_index_);
  set_sampled_span(0, std::ssize(all_numbers_));
}

void StoredCapture::set_sampled_span(std::int64_t first, std::int64_t end) {
  first_sampled_ = first;
  end_sampled_ = end;
}

void StoredCapture::reduce_photos(std::size_t camera, float least_focal_px) {
  std::optional<Lens>& lens = rig_.cameras.at(camera).color;
  int& reduction = photo_reductions_[camera];
  const auto can_halve = [&] {
    return lens && reduction < kMostPhotoReduction && lens->width % 2 == 0 && lens->height % 2 == 0 &&
           std::min(lens->fx, lens->fy) >= 2 * least_focal_px;
  };
  constexpr std::int64_t kMostTriedFrames = 8;
  if (!can_halve()) return;

  // One photo speaks for all. If it is not of the rig's size, reading it will say so in the rig's own numbers.
  std::string photo;
  for (std::int64_t index = 0; photo.empty() && index < kMostTriedFrames; ++index) {
    try {
      photo = read_stored_bytes(sampled_index(index, kMostTriedFrames, std::ssize(all_numbers_)), camera)[2];
    } catch (const Error&) {
      continue;  // The error is reported when the frame is read.
    }
  }
  const ClaimedSize size = claimed_size(photo);
  if (!lens || !photo.starts_with("\xFF\xD8") || size.width != lens->width || size.height != lens->height) return;
  for (; can_halve(); reduction *= 2) lens = lens->binned(2);
}

std::size_t StoredCapture::first_index_from(std::int64_t number) const {
  return std::ranges::lower_bound(all_numbers_, number) - all_numbers_.begin();
}

std::optional<std::size_t> StoredCapture::index_of(std::int64_t number, std::size_t camera) const {
  const auto later = std::ranges::upper_bound(shifts_, number, {}, &ViewShifts::first);
  const std::optional<std::int64_t> stored =
      later == shifts_.begin() ? number : shifted_number(number, std::prev(later)->frames.at(camera));
  const std::size_t index = first_index_from(stored.value_or(0));
  if (index == all_numbers_.size() || all_numbers_[index] != stored) return std::nullopt;
  return index;
}

std::optional<FrameSet> StoredCapture::peek(std::int64_t number, bool with_color) const {
  try {
    if (std::ranges::binary_search(all_numbers_, number)) return read(number, with_color);
  } catch (const Error&) {
    return std::nullopt;  // The error is reported when next() comes to this frame.
  }
  return std::nullopt;
}

void StoredCapture::add_context(int before, int after) {
  next_index_ = first_index_from(range_.first - before);
  // Numbers are subtracted, not added, because they may be as large as an integer can be.
  while (end_index_ < all_numbers_.size() && all_numbers_[end_index_] - range_.end < after) ++end_index_;
}

std::optional<FrameSet> StoredCapture::next() {
  while (next_index_ < end_index_) {
    const std::int64_t number = all_numbers_[next_index_++];
    if (range_.contains(number)) {
      if (unneeded_ && unneeded_(number)) continue;
      return read(number);
    }
    try {
      FrameSet frame = read(number);
      frame.context = true;
      return frame;
    } catch (const Error&) {
      continue;  // The run whose range holds this frame reports it.
    }
  }
  return std::nullopt;
}

void StoredCapture::sample(int count, bool with_color, const Visitor& visit) {
  const std::int64_t available = end_sampled_ - first_sampled_;
  const std::int64_t shown = std::min<std::int64_t>(count, available);
  for (std::int64_t first = 0; first < shown; first += thread_count()) {
    std::vector<std::optional<FrameSet>> frames(std::min<std::int64_t>(thread_count(), shown - first));
    parallel_for(std::ssize(frames), [&](std::int64_t i) {
      frames[i] = peek(all_numbers_[first_sampled_ + sampled_index(first + i, shown, available)], with_color);
    });
    for (std::optional<FrameSet>& frame : frames) {
      if (frame) visit(*std::move(frame));
    }
  }
}

std::uint64_t StoredCapture::stamp(std::int64_t number) const {
  Digest digest;
  for (std::size_t camera = 0; camera < rig_.cameras.size(); ++camera) {
    const std::optional<std::size_t> index = index_of(number, camera);
    try {
      const auto images = index ? read_stored_bytes(*index, camera) : std::array<std::string, 3>();
      for (const std::string& bytes : images) digest.add(bytes);
    } catch (const Error& error) {
      digest.add(std::string_view(error.what()));  // The error is reported when the frame is read.
    }
  }
  return digest.value();
}

FrameSet StoredCapture::read(std::int64_t number, bool with_color) const {
  FrameSet frame{number, std::vector<View>(rig_.cameras.size())};
  std::string damage;
  for (std::size_t camera = 0; camera < frame.views.size(); ++camera) {
    const std::optional<std::size_t> index = index_of(number, camera);
    if (!index) continue;
    const std::string& name = rig_.cameras[camera].name;
    View& view = frame.views[camera];
    try {
      view = read_depth_and_mask(*index, camera);
      if (with_color && !view.depth.empty()) read_photo(*index, camera, view);
    } catch (const FrameError& error) {
      const bool only_photo_is_bad = !view.depth.empty();
      if (!only_photo_is_bad) damage = fmt::format("{}: {}", name, error.what());
      if (!only_photo_is_bad && !leaves_out_damaged_views_) throw FrameError("{}", damage).in_frame(number);
      frame.warnings.push_back(
          fmt::format("{}: a {} is left out: {}", name, only_photo_is_bad ? "photo" : "view", error.what()));
    } catch (const Error& error) {
      throw error.within(name);
    }
  }
  if (!damage.empty() && std::ranges::all_of(frame.views, [](const View& view) { return view.depth.empty(); }))
    throw FrameError("{}", damage).in_frame(number);
  return frame;
}

}  // namespace vrecon
