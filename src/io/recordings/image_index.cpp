#include <algorithm>

#include "core/binary_file.hpp"
#include "core/bytes.hpp"
#include "core/digest.hpp"
#include "io/recordings/recording.hpp"

namespace vrecon {
namespace {

/// Images may be stored a little out of order, and a recording may be paused. Steps beyond these are the clock's.
constexpr std::int64_t kLongestStepBackUs = 1'000'000, kLongestPauseUs = 86'400'000'000;

/// Shorter recordings are listed in a few milliseconds, which is not worth a file.
constexpr std::size_t kLeastImagesToCache = 1000;

using Stretch = std::span<StoredImage>;

std::vector<Stretch> split_at_jumps(std::vector<StoredImage>& images) {
  std::vector<Stretch> stretches;
  std::size_t first = 0;
  for (std::size_t end = 1; end <= images.size(); ++end) {
    if (end < images.size()) {
      const std::int64_t step_us = images[end].time_us - images[end - 1].time_us;
      if (step_us >= -kLongestStepBackUs && step_us <= kLongestPauseUs) continue;
    }
    stretches.push_back(std::span(images).subspan(first, end - first));
    first = end;
  }
  return stretches;
}

/// Returns the stretch whose times stay as they are: the first that is on the computer's clock, which other cameras
/// share, or else the first of all. A single image is no evidence of a clock, since its time may just be damaged.
std::size_t choose_reference(const std::vector<Stretch>& stretches) {
  const auto rank = [](const Stretch& stretch) {
    return std::pair(stretch.size() > 1, is_wall_clock_time(stretch.front().time_us));
  };
  return std::ranges::max_element(stretches, {}, rank) - stretches.begin();
}

/// Returns how far the clock jumped between two consecutive images.
std::int64_t jump_us(const StoredImage& before, const StoredImage& after, double period_us) {
  constexpr std::int64_t kMostDroppedImages = 1000;
  const std::int64_t counted = after.counter - before.counter;
  const std::int64_t periods = counted >= 1 && counted <= kMostDroppedImages ? counted : 1;
  return after.time_us - before.time_us - std::llround(double(periods) * period_us);
}

/// A cache file holds this header, the depth images, the photos, and a digest of all that.
struct CacheHeader {
  std::int64_t depth_count = 0, color_count = 0, clock = 0, cut_off = 0, damaged_places = 0;
};

/// The name changes with the recording and with vrecon's version, so no index is ever taken for another.
Path cache_file_of(const Path& recording, const Path& cache_folder) {
  std::error_code ignored;
  const std::string key =
      fmt::format("{} {} {} {}", VRECON_VERSION, absolute(recording).string(), file_size(recording, ignored),
                  last_write_time(recording, ignored).time_since_epoch().count());
  return cache_folder / fmt::format("{:016x}.index", Digest().add(key).value());
}

void write_cache(const Path& file, const ImageIndex& index) {
  const CacheHeader header{.depth_count = std::ssize(index.depth),
                           .color_count = std::ssize(index.color),
                           .clock = std::int64_t(index.clock),
                           .cut_off = std::int64_t(index.condition.cut_off),
                           .damaged_places = index.condition.damaged_places};
  std::string bytes(as_chars(std::span(&header, 1)));
  bytes += as_chars(index.depth);
  bytes += as_chars(index.color);
  const std::uint64_t digest = Digest().add(bytes).value();
  write_file(file, bytes.append(as_chars(std::span(&digest, 1))));
}

std::optional<ImageIndex> read_cache(const Path& file) {
  if (!exists(file)) return std::nullopt;
  const std::string bytes = read_file(file);
  if (bytes.size() < sizeof(CacheHeader) + sizeof(std::uint64_t)) return std::nullopt;
  ByteReader whole{bytes};
  ByteReader contents{whole.read(bytes.size() - sizeof(std::uint64_t))};
  if (whole.get<std::uint64_t>() != Digest().add(contents.rest).value()) return std::nullopt;
  const auto header = contents.get<CacheHeader>();
  ImageIndex index{.clock = ClockKind(header.clock), .condition = {header.cut_off != 0, header.damaged_places}};
  for (std::int64_t i = 0; i < header.depth_count; ++i) index.depth.push_back(contents.get<StoredImage>());
  for (std::int64_t i = 0; i < header.color_count; ++i) index.color.push_back(contents.get<StoredImage>());
  return index;
}

/// Removes the jumps from the times of images that are in the order that they were recorded in, and sorts them.
///
/// A RealSense stamps its first images by its own clock, until it has learnt the computer's, and its own clock wraps
/// around after 71 minutes. Each stretch between two jumps is shifted to follow on from its neighbour.
void mend_clock_jumps(std::vector<StoredImage>& images, double period_us) {
  if (images.empty()) return;
  const std::vector<Stretch> stretches = split_at_jumps(images);
  const std::size_t reference = choose_reference(stretches);
  for (std::size_t s = reference; s > 0; --s) {
    const std::int64_t shift_us = jump_us(stretches[s - 1].back(), stretches[s].front(), period_us);
    for (StoredImage& image : stretches[s - 1]) image.time_us += shift_us;
  }
  for (std::size_t s = reference + 1; s < stretches.size(); ++s) {
    const std::int64_t shift_us = jump_us(stretches[s - 1].back(), stretches[s].front(), period_us);
    for (StoredImage& image : stretches[s]) image.time_us -= shift_us;
  }
  std::ranges::stable_sort(images, {}, &StoredImage::time_us);
}

}  // namespace

ImageIndex index_images(const Recording& recording, const std::optional<Path>& cache_folder) {
  const RecordingInfo& info = recording.info();
  const Path cache_file = cache_folder ? cache_file_of(info.source, *cache_folder) : Path();
  if (std::optional<ImageIndex> cached = read_cache(cache_file)) return *std::move(cached);
  ImageIndex index = recording.list_images();
  mend_clock_jumps(index.depth, 1e6 / info.fps);
  mend_clock_jumps(index.color, 1e6 / info.fps);
  if (cache_folder && index.depth.size() >= kLeastImagesToCache) write_cache(cache_file, index);
  return index;
}

}  // namespace vrecon
