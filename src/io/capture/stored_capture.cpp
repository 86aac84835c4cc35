#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/io/stored_capture.hpp>

#include "camera/lens_checks.hpp"
#include "core/digest.hpp"
#include "io/image/claimed_size.hpp"
#include "io/image/reduced_photo.hpp"

namespace vrecon {

StoredCapture::StoredCapture(Rig rig) : rig_(std::move(rig)) {
  validate(rig_);
  for (const Camera& camera : rig_.cameras) {
    std::ranges::copy(check_lenses(camera.name, camera.depth, camera.color), std::back_inserter(warnings_));
  }
}

void StoredCapture::set_frames(std::vector<std::int64_t> all_numbers, const FrameRange& range,
                               const std::optional<FrameRate>& rate) {
  index_.numbers.assign(std::ranges::lower_bound(all_numbers, range.first),
                        std::ranges::lower_bound(all_numbers, std::max(range.first, range.end)));
  if (index_.numbers.empty()) {
    throw Error("no frame is in the range asked for; the capture has frames {} to {}", all_numbers.front(),
                all_numbers.back());
  }
  index_.all_numbers = std::move(all_numbers);
  index_.rate = rate.value_or(FrameRate{rig_.fps});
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
      photo = read_stored_bytes(sampled_index(index, kMostTriedFrames, std::ssize(index_.all_numbers)), camera)[2];
    } catch (const Error&) {
      continue;  // The error is reported when the frame is read.
    }
  }
  const ClaimedSize size = claimed_size(photo);
  if (!lens || !photo.starts_with("\xFF\xD8") || size.width != lens->width || size.height != lens->height) return;
  for (; can_halve(); reduction *= 2) lens = lens->binned(2);
}

std::optional<std::size_t> StoredCapture::index_of(std::int64_t number, std::size_t camera) const {
  const auto later = std::ranges::upper_bound(shifts_, number, {}, &ViewShifts::first);
  const std::optional<std::int64_t> stored =
      later == shifts_.begin() ? number : shifted_number(number, std::prev(later)->frames.at(camera));
  const auto found = std::ranges::lower_bound(index_.all_numbers, stored.value_or(0));
  if (found == index_.all_numbers.end() || *found != stored) return std::nullopt;
  return found - index_.all_numbers.begin();
}

std::optional<FrameSet> StoredCapture::next() {
  if (frames_given_ == numbers().size()) return std::nullopt;
  return read(numbers()[frames_given_++]);
}

std::uint64_t StoredCapture::digest(std::int64_t number) const {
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

FrameSet StoredCapture::read_views(std::int64_t number, bool with_color, bool salvages) const {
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
      if (!only_photo_is_bad && !salvages) throw FrameError("{}", damage).in_frame(number);
      frame.warnings.push_back(
          camera_warning(only_photo_is_bad ? WarningCode::kDamagedPhoto : WarningCode::kDamagedView, name,
                         fmt::format("a {} is left out: {}", only_photo_is_bad ? "photo" : "view", error.what())));
    } catch (const Error& error) {
      throw error.within(name);
    }
  }
  if (!damage.empty() && std::ranges::all_of(frame.views, [](const View& view) { return view.depth.empty(); }))
    throw FrameError("{}", damage).in_frame(number);
  return frame;
}

}  // namespace vrecon
