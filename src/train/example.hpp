#pragma once

#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/implicit/observation.hpp>

#include "core/random.hpp"
#include "implicit/cells.hpp"
#include "samples/sample.hpp"

namespace vrecon {

struct Supervision {
  /// If true, it learns inside or outside at 5,000 points, half of them where the surface is strongly curved, as in
  /// Function4D. That needs clips, since they hold the surface. If false, it learns the distance at 17,000 points.
  bool occupancy = false;

  /// If set, changes each depth map before the network sees it.
  std::function<void(DepthMap&)> alter;
};

/// One Sample after augmentation, as the network meets it. It has some of the sample's cameras, in a world that is
/// turned, mirrored and scaled at random. A clip goes through sliding fusion first.
struct Example {
  std::vector<DepthMap> maps;
  Observation observation;

  /// The points begin with `pairs` pairs near the surface. The rest come from all over the observation's cells, and so
  /// mostly from the volume that no camera sees, where the worst errors are made.
  std::vector<Vec3> points_m;
  std::vector<float> distances_m;  ///< The true signed distance of each point.
  std::int64_t pairs = 0;

  /// Fills this from `sample`; `pairs` is 0 if the cameras drawn see nothing. With `for_validation` there are always
  /// three cameras, spread evenly, the world stays upright, and the scene is whole; otherwise a large scene is cut
  /// down to a slab, unless the network learns occupancy.
  void draw(const Sample& sample, bool for_validation, Random& random, const Supervision& supervision = {});

  void observe(const Supervision& supervision);
};

}  // namespace vrecon
