#include <algorithm>
#include <charconv>
#include <limits>
#include <vrecon/camera/frame.hpp>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>

#include "core/statistics.hpp"

namespace vrecon {
namespace {

std::optional<std::int64_t> parse_number(std::string_view text) {
  std::int64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, status] = std::from_chars(std::to_address(text.begin()), end, number);
  if (status != std::errc() || stop != end || text.starts_with('-')) return std::nullopt;
  return number;
}

/// Throws unless the image has the lens's size. The message calls the image `kind`, and the lens `field`.
template <class T>
void check_size(const Image<T>& image, const Lens& lens, const Camera& camera, const char* kind, const char* field) {
  if (image.width != lens.width || image.height != lens.height ||
      std::ssize(image.pixels) != std::int64_t{lens.width} * lens.height) {
    throw Error("{}: the {} image is {} x {}; expected {} x {}, the rig's {}.width and height", camera.name, kind,
                image.width, image.height, lens.width, lens.height, field);
  }
}

}  // namespace

void validate(const FrameSet& frame, const Rig& rig) {
  if (frame.views.size() != rig.cameras.size()) {
    throw Error("frame {} has {} views; expected {}, one for each camera", frame.number, frame.views.size(),
                rig.cameras.size());
  }
  for (std::size_t i = 0; i < frame.views.size(); ++i) {
    const View& view = frame.views[i];
    const Camera& camera = rig.cameras[i];
    if (view.depth.empty()) continue;
    check_size(view.depth, camera.depth, camera, "depth", "depth");
    if (!view.mask.empty()) check_size(view.mask, camera.depth, camera, "mask", "depth");
    if (!view.hidden.empty()) check_size(view.hidden, camera.depth, camera, "hidden", "depth");
    if (!view.color.empty()) {
      check_size(view.color, camera.color_lens(), camera, "colour", camera.color ? "color" : "depth");
    }
  }
}

std::vector<Image<std::uint16_t>> steady_depth(const Rig& rig, std::span<const FrameSet> frames) {
  std::vector<Image<std::uint16_t>> images(rig.cameras.size());
  parallel_for(std::ssize(images), [&](std::int64_t c) {
    std::vector<const Image<std::uint16_t>*> given;
    for (const FrameSet& frame : frames) {
      const Image<std::uint16_t>& depth = frame.views.at(c).depth;
      if (!depth.empty()) given.push_back(&depth);
    }
    if (given.empty()) return;
    images[c] = {given[0]->width, given[0]->height};
    std::vector<std::uint16_t> values(given.size());
    for (std::size_t i = 0; i < images[c].pixels.size(); ++i) {
      std::ranges::transform(given, values.begin(), [i](const auto* image) { return image->pixels.at(i); });
      images[c].pixels[i] = quantile(values, 0.5f);
    }
  });
  return images;
}

FrameSet without_photos(const FrameSet& frame) {
  FrameSet copy{frame.number};
  for (const View& view : frame.views)
    copy.views.push_back(
        {.depth = view.depth, .mask = view.mask, .hidden = view.hidden, .depth_time_us = view.depth_time_us});
  return copy;
}

void cut_soft_matte(Image<std::uint8_t>& mask) {
  constexpr int kOpaque = 255;
  // Nearly all masks have only two levels, which a quick pass shows.
  std::uint8_t highest = 0;
  for (const std::uint8_t level : mask.pixels) highest = std::max(highest, level);
  std::uint8_t any_between = 0;
  for (const std::uint8_t level : mask.pixels) any_between |= level == highest ? 0 : level;
  if (any_between == 0) return;

  // Most pixels of a label lie between others of that label. Those of a matte's edge lie between other levels.
  std::int64_t partial = 0, flat = 0;
  for (int y = 1; y + 1 < mask.height; ++y) {
    for (int x = 1; x + 1 < mask.width; ++x) {
      const std::uint8_t level = mask(x, y);
      if (level == 0 || level == highest) continue;
      ++partial;
      flat +=
          int(mask(x - 1, y) == level && mask(x + 1, y) == level && mask(x, y - 1) == level && mask(x, y + 1) == level);
    }
  }
  std::array<bool, kOpaque + 1> is_used{};
  for (const std::uint8_t level : mask.pixels) is_used[level] = true;
  constexpr int kMostLabels = 32;
  if (2 * flat >= partial && std::ranges::count(is_used, true) <= kMostLabels) return;
  for (std::uint8_t& level : mask.pixels) level = 2 * level > highest ? kOpaque : 0;
}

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

std::optional<std::int64_t> shifted_number(std::int64_t number, int shift) {
  const bool fits = shift < 0 ? number + shift >= 0 : number <= std::numeric_limits<std::int64_t>::max() - shift;
  return fits ? std::optional(number + shift) : std::nullopt;
}

}  // namespace vrecon
