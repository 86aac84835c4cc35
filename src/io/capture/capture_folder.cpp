#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/io/capture_folder.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/io/rig_file.hpp>

#include "io/capture/frame_pairing.hpp"
#include "io/capture/image_listing.hpp"
#include "io/image/reduced_photo.hpp"

namespace vrecon {

/// What each image is paired by: its frame number, or its time in microseconds.
// NOLINTNEXTLINE(misc-use-internal-linkage): CaptureFolder::Contents, which has external linkage, holds one.
struct PairingKeys {
  std::vector<std::vector<std::int64_t>> depth, mask, color;  ///< For each camera.
  std::optional<double> period_us;                            ///< Set if the keys are times.
};

namespace {

/// Returns the image, or throws if its size is not that of the lens, which the rig calls `field`.
template <class T>
Image<T> checked(Image<T> image, const Path& file, const Lens& lens, const char* field) {
  if (image.width != lens.width || image.height != lens.height) {
    throw Error("{} is {} x {}; expected {} x {}, the rig's {}.width and height", file.string(), image.width,
                image.height, lens.width, lens.height, field);
  }
  return image;
}

Rig rig_of(const Path& folder, const CaptureOptions& options) {
  if (!std::filesystem::is_directory(folder)) {
    throw Error("{} is not a folder; expected a capture: rig.json and a folder for each camera", folder.string());
  }
  return read_rig(options.rig_file.value_or(folder / "rig.json"));
}

CameraImages list_images_of(const Camera& camera, const Path& capture, bool is_only_camera) {
  const std::optional<Path> own_folder = find_subfolder(capture, camera.name);
  const Path folder = own_folder.value_or(is_only_camera ? capture : capture / camera.name);
  CameraImages images = is_directory(folder) ? list_camera_images(folder) : CameraImages{};
  if (images.depth.empty()) {
    throw Error("{} has no images; expected 16-bit PNG files named 000000.png, 000001.png, ...{}",
                (own_folder.value_or(capture / camera.name) / "depth").string(),
                images.unused.empty() ? "" : " (" + images.unused[0] + ")");
  }
  return images;
}

PairingKeys numbers_in(std::span<const CameraImages> cameras) {
  PairingKeys keys;
  for (const CameraImages& images : cameras) {
    keys.depth.push_back(images.depth.numbers);
    keys.mask.push_back(images.mask.numbers);
    keys.color.push_back(images.color.numbers);
  }
  return keys;
}

PairingKeys times_in(std::span<const CameraImages> cameras, double unit_us, const Rig& rig,
                     const ClockOptions& options) {
  const std::optional<double> step = median_step(cameras);
  const double period_us = step ? std::max(*step * unit_us, 1.0) : 1e6 / rig.fps;
  PairingKeys keys{.period_us = period_us};
  std::vector<CameraClock> clocks;
  for (const CameraImages& images : cameras) {
    keys.depth.push_back(times_us_of(images.depth, unit_us));
    keys.mask.push_back(times_us_of(images.mask, unit_us));
    keys.color.push_back(times_us_of(images.color, unit_us));
    clocks.push_back({.first_us = keys.depth.back().front(), .last_us = keys.depth.back().back()});
  }
  const std::vector<std::int64_t> offsets_us = settle_offsets_us(rig, clocks, options, period_us);
  for (std::size_t camera = 0; camera < cameras.size(); ++camera) {
    for (auto* times_us : {&keys.depth[camera], &keys.mask[camera], &keys.color[camera]}) {
      for (std::int64_t& time_us : *times_us) time_us += offsets_us[camera];
    }
  }
  return keys;
}

}  // namespace

struct CaptureFolder::Contents {
  /// The places of one view's images in their series, each of which may be kNoImage.
  struct Places {
    int depth = kNoImage, mask = kNoImage, color = kNoImage;
  };

  std::vector<CameraImages> images;
  PairingKeys keys;
  FrameTable table;
  std::vector<ImageMatches> masks, photos;

  Places places(std::size_t index, std::size_t camera) const {
    const int depth = table.images[camera][index];
    if (depth == kNoImage) return {};
    return {depth, masks[camera].of_depth[depth], photos[camera].of_depth[depth]};
  }

  std::vector<std::string> describe_unused(std::size_t camera) const {
    const CameraImages& own = images[camera];
    std::vector<std::string> lines = own.unused;
    const auto add = [&](const ImageSeries& series, const std::vector<int>& unused, const std::string& reason) {
      if (unused.empty()) return;
      lines.push_back(fmt::format("not used, since {}: {}", reason, name_some(series.file(unused[0]), unused.size())));
    };
    const char* key = keys.period_us ? "time" : "number";
    add(own.depth, table.unused(camera, own.depth.names.size()), "the frame at that time has another of its images");
    add(own.mask, masks[camera].unused, fmt::format("no depth image matches the mask's {}", key));
    add(own.color, photos[camera].unused, fmt::format("no depth image matches the photo's {}", key));
    const std::vector<std::int64_t>& first = keys.depth[0];
    const std::vector<std::int64_t>& mine = keys.depth[camera];
    if (!keys.period_us && (mine.front() > first.back() || mine.back() < first.front())) {
      lines.push_back(
          fmt::format("its frames are numbered {} to {}, and the first camera's {} to {}, so none of them are paired",
                      mine.front(), mine.back(), first.front(), first.back()));
    }
    return lines;
  }
};

CaptureFolder::CaptureFolder(const Path& folder, const CaptureOptions& options)
    : CaptureFolder(folder, rig_of(folder, options), options.frames, options.clocks) {}

CaptureFolder::CaptureFolder(const Path& folder, Rig rig, const FrameRange& frames, const ClockOptions& clocks)
    : StoredCapture(std::move(rig)) {
  Contents contents;
  for (Camera& camera : rig_.cameras) {
    try {
      const ImageSeries& depth =
          contents.images.emplace_back(list_images_of(camera, folder, rig_.cameras.size() == 1)).depth;
      adopt_depth_format(camera, depth.names.size(), [&](int place) { return depth.file(place); });
    } catch (const Error& error) {
      throw error.within(camera.name);
    }
  }

  PairingKeys& keys = contents.keys;
  if (const std::optional<double> unit_us = find_time_unit_us(contents.images, 1e6 / rig_.fps)) {
    keys = times_in(contents.images, *unit_us, rig_, clocks);
  } else if (!clocks.offsets_ms.empty()) {
    throw Error("the images in {} are named by frame number; expected no time offset", folder.string())
        .about("time_offset_ms");
  } else {
    keys = numbers_in(contents.images);
  }
  double reach = 0;
  std::optional<FrameRate> rate;
  if (const std::optional<double> period_us = keys.period_us) {
    constexpr double kRateTolerance = 0.1;  // Beyond this the rig's rate, which is optional, is not the camera's.
    if (std::abs(1e6 / *period_us / rig_.fps - 1) > kRateTolerance) rig_.fps = float(1e6 / *period_us);
    contents.table = pair_by_time(keys.depth, *period_us);
    rate = measure_rate(contents.table, keys.depth, rig_.fps);
    reach = kPhotoReachPeriods * *period_us;
  } else {
    contents.table = pair_by_number(keys.depth);
  }

  for (std::size_t camera = 0; camera < rig_.cameras.size(); ++camera) {
    // A mask of another moment would cut the subject, so it has to be nearer in time than a photo.
    contents.masks.push_back(match_nearest(keys.depth[camera], keys.mask[camera], reach / 2));
    contents.photos.push_back(match_nearest(keys.depth[camera], keys.color[camera], reach));
    for (const std::string& line : contents.describe_unused(camera))
      add_warning(camera_warning(WarningCode::kUnusedImages, rig_.cameras[camera].name, line));
  }
  set_frames(contents.table.numbers, frames, rate);
  contents_ = std::make_shared<const Contents>(std::move(contents));
}

View CaptureFolder::read_depth_and_mask(std::size_t index, std::size_t camera) const {
  const Camera& optics = rig_.cameras[camera];
  const CameraImages& images = contents_->images[camera];
  const Contents::Places places = contents_->places(index, camera);
  View view;
  if (places.depth == kNoImage) return view;
  const Path depth_file = images.depth.file(places.depth);
  view.depth = checked(read_depth(depth_file, optics), depth_file, optics.depth, "depth");
  if (contents_->keys.period_us) view.depth_time_us = contents_->keys.depth[camera][places.depth];
  if (places.mask != kNoImage) {
    const Path mask_file = images.mask.file(places.mask);
    view.mask = checked(read_mask(mask_file), mask_file, optics.depth, "depth");
  } else if (!images.mask.empty()) {
    throw FrameError("the mask of {} is missing from {}; expected a mask for each depth image, or for none",
                     depth_file.filename().string(), images.mask.folder.string());
  }
  return view;
}

void CaptureFolder::read_photo(std::size_t index, std::size_t camera, View& view) const {
  const Camera& optics = rig_.cameras[camera];
  const int place = contents_->places(index, camera).color;
  if (place == kNoImage) return;
  const Path file = contents_->images[camera].color.file(place);
  view.color = checked(decode_reduced_color(read_file(file, kMaxImageFileBytes), file, photo_reduction(camera)), file,
                       optics.color_lens(), optics.color ? "color" : "depth");
  if (contents_->keys.period_us) view.color_time_us = contents_->keys.color[camera][place];
}

std::array<std::string, 3> CaptureFolder::read_stored_bytes(std::size_t index, std::size_t camera) const {
  const CameraImages& images = contents_->images[camera];
  const Contents::Places places = contents_->places(index, camera);
  const auto bytes_of = [](const ImageSeries& series, int place) {
    return place == kNoImage ? std::string() : read_file(series.file(place), kMaxImageFileBytes);
  };
  return {bytes_of(images.depth, places.depth), bytes_of(images.mask, places.mask),
          bytes_of(images.color, places.color)};
}

void write_frame(const Path& folder, const Rig& rig, const FrameSet& frame) {
  validate(frame, rig);
  const std::string name = frame_name(frame.number);
  for (std::size_t i = 0; i < frame.views.size(); ++i) {
    const View& view = frame.views[i];
    const Path camera = folder / rig.cameras[i].name;
    if (view.depth.empty()) continue;
    write_image(camera / "depth" / (name + ".png"), view.depth);
    if (!view.mask.empty()) write_image(camera / "mask" / (name + ".png"), view.mask);
    if (!view.color.empty()) write_image(camera / "color" / (name + ".jpg"), view.color);
  }
}

}  // namespace vrecon
