#pragma once

#include <vrecon/fusion/deformation.hpp>

namespace vrecon {

/// Where one surfel went in another frame.
struct TrackedSurfel {
  Warp warp = Warp::Identity();
  float trust = 0;  ///< 1 where the surface around it fits the other frame to within the noise, 0 where it does not.
};

/// The graphs that one view's surface is tracked with: nodes about 12 cm apart, then about 4 cm.
struct TrackingGraphs {
  DeformationGraph coarse, fine;

  TrackingGraphs() = default;
  explicit TrackingGraphs(const ViewSurface& surface) : coarse(surface, 9), fine(surface, 3) {}
};

/// Follows one view's surface into other frames of the same camera, up to about 10 cm at a time.
class Tracker {
 public:
  /// Both must outlive this.
  Tracker(const ViewSurface& source, const TrackingGraphs& graphs);

  /// One entry for each of the source's surfels. A second call starts from where the first ended, so give the frames
  /// in order of their distance in time.
  Image<TrackedSurfel> track(const ViewSurface& target);

 private:
  const ViewSurface* source_;
  Deformation coarse_, fine_;
};

}  // namespace vrecon
