#pragma once

#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/implicit/observation.hpp>

#include "core/random.hpp"
#include "implicit/cells.hpp"
#include "samples/sample.hpp"

namespace vrecon {

/// What a network learns, and from which points.
struct Supervision {
  /// As in Function4D: inside or outside, at 5,000 points, half of them where the surface is strongly curved. That
  /// takes a clip, which has the surface. Otherwise it is the distance, at 17,000 points.
  bool occupancy = false;

  /// Optional: changes each map before it is observed.
  std::function<void(DepthMap&)> alter;
};

/// One Sample as the network meets it: some of its cameras, in a world that is turned, mirrored and scaled at random.
/// A clip goes through sliding fusion first.
struct Example {
  std::vector<DepthMap> maps;
  Observation observation;

  /// First `pairs` pairs of points near the surface, then points from all over the cells. Most of those are in the
  /// hidden volume, where the worst errors are made.
  std::vector<Vec3> points_m;
  std::vector<float> distances_m;
  std::int64_t pairs = 0;

  /// Fills this from `sample`; `pairs` is 0 if the cameras drawn see nothing. With `for_validation` there are always
  /// three cameras, spread evenly, the world stays upright, and the scene is whole; otherwise a large scene is cut
  /// down for a lesson in distances.
  void draw(const Sample& sample, bool for_validation, Random& random, const Supervision& lesson = {});

  /// Makes the observation from the maps.
  void observe(const Supervision& lesson);
};

}  // namespace vrecon
