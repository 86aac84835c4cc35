#include "calibration/capture_scans.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <vrecon/camera/frame_source.hpp>
#include <vrecon/core/parallel.hpp>

namespace vrecon {
namespace {

/// A frame's scans take about 8 MB.
constexpr std::size_t kMostCachedFrames = 24;

}  // namespace

std::vector<std::int64_t> spread_indices(std::int64_t size, int count) {
  std::vector<std::int64_t> indices;
  for (std::int64_t parts = 1; parts <= 2 * size; parts *= 2) {
    for (std::int64_t part = 0; part < parts; ++part) {
      if (std::ssize(indices) == count) return indices;
      const std::int64_t index = sampled_index(part, parts, size);
      if (std::ranges::count(indices, index) == 0) indices.push_back(index);
    }
  }
  return indices;
}

const Moment& CaptureScans::scans_of(std::int64_t number) {
  if (cache_.contains(number)) return cache_[number];
  if (cache_.size() >= kMostCachedFrames) cache_.clear();
  return cache_[number] = scan_(number);
}

void CaptureScans::scan_in_parallel(std::span<const std::int64_t> indices) {
  std::vector<std::int64_t> numbers;
  for (const std::int64_t index : indices) {
    if (!cache_.contains(numbers_[index]) && std::ranges::count(numbers, numbers_[index]) == 0)
      numbers.push_back(numbers_[index]);
  }
  std::vector<Moment> moments(numbers.size());
  parallel_for(std::ssize(numbers), [&](std::int64_t i) { moments[i] = scan_(numbers[i]); });
  for (std::size_t i = 0; i < numbers.size(); ++i) cache_[numbers[i]] = std::move(moments[i]);
}

Moment CaptureScans::at(std::int64_t index, std::span<const int> frame_shifts) {
  Moment moment;
  for (int camera = 0; camera < std::ssize(frame_shifts); ++camera) {
    const std::optional<std::int64_t> number = shifted_number(numbers_[index], frame_shifts[camera]);
    if (!number) continue;
    std::ranges::copy_if(scans_of(*number), std::back_inserter(moment),
                         [&](const Scan& scan) { return scan.camera == camera; });
  }
  return moment;
}

bool CaptureScans::shows_subject(std::int64_t index) { return can_be_compared(scans_of(numbers_[index]), cameras_); }

std::vector<std::int64_t> CaptureScans::choose_samples(int count) {
  constexpr int kMostAttempts = 48, kEdgeSteps = 4, kSurveyFrames = 4;
  if (numbers_.empty()) return {};
  std::vector<std::int64_t> candidates = {0, size() - 1};
  for (int i = 0; i < kSurveyFrames; ++i) candidates.push_back(sampled_index(i, kSurveyFrames, size()));
  std::ranges::copy(spread_indices(size(), kMostAttempts), std::back_inserter(candidates));

  std::set<std::int64_t> samples;
  for (std::span<const std::int64_t> left = candidates; !left.empty() && std::ssize(samples) < count;) {
    const std::span batch = left.first(std::min(left.size(), count - samples.size()));
    scan_in_parallel(batch);
    std::ranges::copy_if(batch, std::inserter(samples, samples.end()),
                         [&](std::int64_t index) { return shows_subject(index); });
    left = left.subspan(batch.size());
  }
  if (samples.empty()) return {};

  // People often walk in after a capture has begun, and out before it ends. Bisection gets near to those moments.
  for (auto [inside, outside] :
       {std::pair(*samples.begin(), std::int64_t{0}), std::pair(*samples.rbegin(), size() - 1)}) {
    for (int step = 0; step < kEdgeSteps && std::abs(outside - inside) > 1; ++step) {
      const std::int64_t middle = std::midpoint(inside, outside);
      (shows_subject(middle) ? inside : outside) = middle;
    }
    samples.insert(inside);
  }
  return {samples.begin(), samples.end()};
}

}  // namespace vrecon
