#pragma once

#include <memory>
#include <vrecon/depth/depth_map.hpp>

/// Takes the noise out of depth by fusing neighbouring frames. Link vrecon::core.
///
///     std::vector<TrackableFrame> window;
///     for (const FrameSet& frame : three_frames) {
///       std::vector<DepthMap> maps;
///       intake.prepare(frame, maps);
///       window.emplace_back(std::move(maps));
///     }
///     const FusedViews fused = fuse_window(window[1], {window[0]}, {window[2]});
namespace vrecon {

inline constexpr int kMaxWindow = 7;

class ViewSurface;

/// The views of one frame, ready to be tracked from and to. It never changes, and its copies share its memory.
class TrackableFrame {
 public:
  explicit TrackableFrame(std::vector<DepthMap> maps);

  // Moving is copying, so that no TrackableFrame is ever empty.
  TrackableFrame(const TrackableFrame&) = default;
  TrackableFrame& operator=(const TrackableFrame&) = default;

  const std::vector<DepthMap>& maps() const;
  const std::vector<ViewSurface>& surfaces() const;  ///< There is one for each map.

 private:
  struct Contents;
  std::shared_ptr<const Contents> contents_;
};

struct FusedViews {
  std::vector<DepthMap> maps;
  float tracked_share = 0;  ///< The share of the surface that could be tracked, as a mean over the neighbours.
};

/// Returns the maps of `current`, less the noise that the frames `before` and `after` it reveal. Each of those lists
/// begins with the frame that is nearest in time. Nothing is kept from one call to the next.
FusedViews fuse_window(const TrackableFrame& current, const std::vector<TrackableFrame>& before,
                       const std::vector<TrackableFrame>& after);

}  // namespace vrecon
