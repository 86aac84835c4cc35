#pragma once

#include <span>

#include "io/capture/image_listing.hpp"

/// Tells whether the numbers in a capture's file names count frames or are times, and in which unit.
namespace vrecon {

/// Returns the microseconds in one unit of the names' numbers if those are times, and nothing if they count frames.
std::optional<double> find_time_unit_us(std::span<const CameraImages> cameras, double nominal_period_us);

/// Returns the median step between the numbers in the names of one camera's consecutive depth images, if any has two.
std::optional<double> median_step(std::span<const CameraImages> cameras);

/// Returns each image's time, given the microseconds in one unit of the numbers.
std::vector<std::int64_t> times_us_of(const ImageSeries& series, double unit_us);

}  // namespace vrecon
