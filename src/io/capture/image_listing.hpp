#pragma once

#include <span>

#include "io/capture/image_series.hpp"

/// Finds a camera's images among files that are named as people and their programs name them (docs/capture.md).
namespace vrecon {

struct CameraImages {
  ImageSeries depth, mask, color;

  /// Each of these sentences names images that lie in the camera's folder, but belong to no series.
  std::vector<std::string> unused;
};

/// Returns the subfolder of this name, in any letter case, if there is one.
std::optional<Path> find_subfolder(const Path& parent, const std::string& name);

/// Returns the subfolder whose name says that it holds this kind of image, such as "rgb" or "Color_Map" for photos.
std::optional<Path> find_image_folder(const Path& camera_folder, ImageKind kind);

/// Throws if the names leave it unclear which folder or which file is meant.
CameraImages list_camera_images(const Path& camera_folder);

/// Returns words such as "a.png and 2 more".
std::string name_some(const Path& first, std::size_t count);

/// Returns the microseconds in one unit of the names' numbers if those are times, and nothing if they count frames.
std::optional<double> find_time_unit_us(std::span<const CameraImages> cameras, double nominal_period_us);

/// Returns the median step between the numbers in the names of one camera's consecutive depth images, if any has two.
std::optional<double> median_step(std::span<const CameraImages> cameras);

/// Returns each image's time, given the microseconds in one unit of the numbers.
std::vector<std::int64_t> times_us_of(const ImageSeries& series, double unit_us);

}  // namespace vrecon
