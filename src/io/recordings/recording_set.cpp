#include "io/recordings/recording_set.hpp"

#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>

#include "io/image/reduced_photo.hpp"

namespace vrecon {
namespace {

/// Returns the moments that the images stand for, which are their times less the camera's delay.
std::vector<std::int64_t> moments_us_of(const std::vector<StoredImage>& images, std::int64_t delay_us) {
  std::vector<std::int64_t> moments_us;
  moments_us.reserve(images.size());
  for (const StoredImage& image : images) moments_us.push_back(image.time_us - delay_us);
  return moments_us;
}

template <class T>
Image<T> checked(Image<T> image, const Lens& lens) {
  if (image.width != lens.width || image.height != lens.height) {
    throw FrameError("an image is {} x {}; expected {} x {}, as the recording says", image.width, image.height,
                     lens.width, lens.height);
  }
  return image;
}

}  // namespace

RecordingSet::RecordingSet(std::vector<std::unique_ptr<Recording>> recordings, Rig rig, const OpenOptions& options)
    : StoredCapture(std::move(rig)) {
  rig_.fps = common_fps(recordings);
  for (std::unique_ptr<Recording>& recording : recordings) tracks_.push_back({std::move(recording)});
  const double period_us = 1e6 / rig_.fps;

  std::vector<CameraClock> clocks(tracks_.size());
  parallel_for(std::ssize(tracks_), [&](std::int64_t camera) {
    const RecordingInfo& info = tracks_[camera].recording->info();
    ImageIndex& index = tracks_[camera].index;
    index = index_images(*tracks_[camera].recording, options.index_folder);
    if (index.depth.empty()) throw Error("{} holds no depth image", info.source);
    const std::int64_t delay_us = info.depth_delay_us;
    clocks[camera] = {index.clock, index.depth.front().time_us - delay_us, index.depth.back().time_us - delay_us};
  });
  const std::vector<std::int64_t> offsets_us = settle_offsets_us(rig_, clocks, options.clocks, period_us);

  std::vector<std::vector<std::int64_t>> moments_us;
  for (std::size_t camera = 0; camera < tracks_.size(); ++camera) {
    auto& [recording, index, photos, offset_us] = tracks_[camera];
    offset_us = offsets_us[camera];
    for (StoredImage& image : index.depth) image.time_us += offset_us;
    for (StoredImage& image : index.color) image.time_us += offset_us;
    moments_us.push_back(moments_us_of(index.depth, recording->info().depth_delay_us));
    photos = match_nearest(moments_us.back(), moments_us_of(index.color, recording->info().color_delay_us),
                           kPhotoReachPeriods * period_us);
  }
  table_ = pair_by_time(moments_us, period_us);
  set_frames(table_.numbers, options.frames, measure_rate(table_, moments_us, rig_.fps));
  index_.all_running = find_all_running();
  index_.sound = find_sound();
  for (std::size_t camera = 0; camera < tracks_.size(); ++camera) add_warnings_about(camera, options.clocks);
}

std::optional<RecordedSound> RecordingSet::find_sound() const {
  for (std::size_t camera = 0; camera < tracks_.size(); ++camera) {
    const RecordingInfo& info = tracks_[camera].recording->info();
    for (std::size_t index = 0; info.sound_origin_us && index < table_.numbers.size(); ++index) {
      const StoredImage* image = depth_in(index, camera);
      if (image == nullptr) continue;
      const double in_file_s = double(image->time_us - tracks_[camera].offset_us - *info.sound_origin_us) / 1e6;
      return RecordedSound{info.source, double(table_.numbers[index]) / index_.rate.fps - in_file_s};
    }
  }
  return std::nullopt;
}

FrameRange RecordingSet::find_all_running() const {
  const auto is_present = [](int place) { return place != kNoImage; };
  std::int64_t first = 0, end = std::ssize(table_.numbers);
  for (const std::vector<int>& images : table_.images) {
    first = std::max(first, std::ranges::find_if(images, is_present) - images.begin());
    end = std::min(end, images.rend() - std::ranges::find_if(images.rbegin(), images.rend(), is_present));
  }
  return first < end ? FrameRange{table_.numbers[first], table_.numbers[end - 1] + 1} : FrameRange();
}

void RecordingSet::add_warnings_about(std::size_t camera, const ClockOptions& clocks) {
  const Track& track = tracks_[camera];
  const ImageIndex& index = track.index;
  const std::string& source = track.recording->info().source;
  const auto warn = [&](WarningCode code, const std::string& text) {
    add_warning({code, source + text, rig_.cameras[camera].name});
  };
  if (index.condition.cut_off) warn(WarningCode::kDamagedRecording, " was cut off; its frames up to there are used");
  if (index.condition.damaged_places > 0)
    warn(WarningCode::kDamagedRecording,
         fmt::format(" is damaged in {} place(s), whose images are lost", index.condition.damaged_places));
  if (index.clock == ClockKind::kOwn && tracks_.size() > 1 && clocks.offsets_ms.empty()) {
    warn(WarningCode::kUnsynchronised,
         " was recorded without sync cables or global time, so its frames are paired only by their time since the "
         "camera started");
  }
  const auto report = [&](const std::vector<StoredImage>& images, const std::vector<int>& unused, const char* what) {
    if (unused.empty()) return;
    const double first_s = double(images[unused[0]].time_us - index.depth[0].time_us) / 1e6;
    warn(WarningCode::kUnusedImages, fmt::format(": {} {}; the first is at {:.2f} s", unused.size(), what, first_s));
  };
  report(index.depth, table_.unused(camera, index.depth.size()),
         "depth image(s) are not used, since they repeat a moment or the camera ran faster than the others");
  if (rig_.cameras[camera].color) {
    report(index.color, track.photos.unused, "colour image(s) are not used, since no depth image is nearest to them");
  } else if (!index.color.empty()) {
    warn(WarningCode::kUnusedImages,
         ": its colour images are not used, since its beginning does not describe their lens");
  }
}

const StoredImage* RecordingSet::depth_in(std::size_t index, std::size_t camera) const {
  const int depth = table_.images[camera][index];
  return depth == kNoImage ? nullptr : &tracks_[camera].index.depth[depth];
}

const StoredImage* RecordingSet::photo_in(std::size_t index, std::size_t camera) const {
  const int depth = table_.images[camera][index];
  if (depth == kNoImage || !rig_.cameras[camera].color) return nullptr;
  const int photo = tracks_[camera].photos.of_depth[depth];
  return photo == kNoImage ? nullptr : &tracks_[camera].index.color[photo];
}

View RecordingSet::read_depth_and_mask(std::size_t index, std::size_t camera) const {
  const Recording& recording = *tracks_[camera].recording;
  const StoredImage* image = depth_in(index, camera);
  if (image == nullptr) return {};
  return {.depth = checked(recording.decode_depth(recording.load(*image)), rig_.cameras[camera].depth),
          .depth_time_us = image->time_us};
}

void RecordingSet::read_photo(std::size_t index, std::size_t camera, View& view) const {
  const Recording& recording = *tracks_[camera].recording;
  const StoredImage* image = photo_in(index, camera);
  if (image == nullptr) return;
  try {
    const std::string bytes = recording.load(*image);
    const int reduction = photo_reduction(camera);
    view.color = checked(
        reduction > 1 ? decode_reduced_color(bytes, "a colour image", reduction) : recording.decode_photo(bytes),
        rig_.cameras[camera].color_lens());
  } catch (const Error& error) {
    // A recording's format was checked as it was opened, so whatever is wrong with this photo is damage.
    throw FrameError("{}", error.what());
  }
  view.color_time_us = image->time_us;
}

std::array<std::string, 3> RecordingSet::read_stored_bytes(std::size_t index, std::size_t camera) const {
  const auto bytes_of = [&](const StoredImage* image) {
    return image == nullptr ? std::string() : tracks_[camera].recording->load(*image);
  };
  return {bytes_of(depth_in(index, camera)), "", bytes_of(photo_in(index, camera))};
}

}  // namespace vrecon
