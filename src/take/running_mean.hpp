#pragma once

#include <vrecon/core/types.hpp>

namespace vrecon {

/// A recursive filter over time, for something on a tracked surface that is measured now well and now badly.
///
/// It is a weighted mean of the measurements so far. Each new one makes it forget the earlier ones: a little if it
/// agrees with them, and nearly all if it differs by more than noise would, so that real changes come through without
/// lag. A measurement without weight makes it forget nothing, so a hidden part keeps what it last showed.
struct RunningMean {
  float weight = 0;

  /// Takes a measurement whose weight is from 0 to 1, and returns the share of the way that the mean is to move to it.
  /// `forgetting` is 0 for a plain mean. `surprise` is the squared difference from the mean, over that of noise.
  float gain(float measured_weight, float forgetting, float surprise) {
    weight = measured_weight + weight / (1 + measured_weight * (forgetting + surprise));
    return measured_weight / weight;
  }
};

}  // namespace vrecon
