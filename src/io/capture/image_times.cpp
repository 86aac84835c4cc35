#include <algorithm>
#include <cmath>
#include <vrecon/core/error.hpp>

#include "core/statistics.hpp"
#include "io/capture/image_listing.hpp"

namespace vrecon {
namespace {

/// Returns the share of the first camera's depth images whose number every other series of depth or photos has too.
double share_of_common_numbers(std::span<const CameraImages> cameras) {
  const std::vector<std::int64_t>& first = cameras[0].depth.numbers;
  double least = 1;
  for (const CameraImages& camera : cameras) {
    for (const ImageSeries* series : {&camera.depth, &camera.color}) {
      if (series->empty()) continue;
      std::vector<std::int64_t> common;
      std::ranges::set_intersection(first, series->numbers, std::back_inserter(common));
      least = std::min(least, double(common.size()) / double(std::min(first.size(), series->numbers.size())));
    }
  }
  return least;
}

}  // namespace

std::optional<double> median_step(std::span<const CameraImages> cameras) {
  std::vector<double> steps;
  for (const CameraImages& camera : cameras) {
    const ImageSeries& depth = camera.depth;
    for (std::size_t i = 1; i < depth.numbers.size(); ++i) {
      const double fraction_step = depth.fractions.empty() ? 0 : depth.fractions[i] - depth.fractions[i - 1];
      steps.push_back(double(depth.numbers[i] - depth.numbers[i - 1]) + fraction_step);
    }
  }
  if (steps.empty()) return std::nullopt;
  constexpr float kLowerMedian = 0.499f;  // Of two steps, the longer is more likely to span a dropped frame.
  return quantile(steps, kLowerMedian);
}

std::optional<double> find_time_unit_us(std::span<const CameraImages> cameras, double nominal_period_us) {
  constexpr double kRateTolerance = 0.05;
  constexpr double kShortestPeriodUs = 3000;  // No depth camera makes more than 300 frames a second.
  constexpr double kLongestPeriodUs = 1000 * kShortestPeriodUs;
  const ImageSeries& first = cameras[0].depth;
  const std::optional<double> step = median_step(cameras);
  const bool has_fractions = !first.fractions.empty();
  if (step == 1 && !has_fractions) return std::nullopt;
  if (const std::optional<double> unit_us = epoch_unit_us(first.numbers[0])) return unit_us;
  if (!step) return has_fractions ? std::optional(1e6) : std::nullopt;

  // Units are a thousand times apart, so at most one of them makes the step a period that a camera can have.
  for (const double unit_us : {1e6, 1e3, 1.0, 1e-3}) {
    const double period_us = *step * unit_us;
    if (period_us < kShortestPeriodUs || period_us >= kLongestPeriodUs) continue;
    if (has_fractions) return unit_us;
    if (unit_us == 1e6) return std::nullopt;
    // People also keep every 10th or 40th frame of a capture. Those numbers are the same in all folders, unlike times.
    const bool may_be_a_stride = unit_us == 1e3 && std::fmod(*step, 5) == 0;
    const bool fits_the_rate = std::abs(period_us / nominal_period_us - 1) < kRateTolerance;
    if ((fits_the_rate && !may_be_a_stride) || unit_us < 1e3) return unit_us;
    if (share_of_common_numbers(cameras) < 0.5) return unit_us;
  }
  return has_fractions ? std::optional(1e6) : std::nullopt;
}

std::vector<std::int64_t> times_us_of(const ImageSeries& series, double unit_us) {
  constexpr long double kLatestUs = 1e17L;  // Leaves room to add offsets and to subtract times.
  std::vector<std::int64_t> times_us;
  times_us.reserve(series.numbers.size());
  for (std::size_t i = 0; i < series.numbers.size(); ++i) {
    const long double units = (long double)series.numbers[i] + (series.fractions.empty() ? 0 : series.fractions[i]);
    if (units * unit_us > kLatestUs)
      throw Error("the number in {} is too large to be a time like the others", series.file(int(i)).string());
    times_us.push_back(std::llround(units * unit_us));
  }
  return times_us;
}

}  // namespace vrecon
