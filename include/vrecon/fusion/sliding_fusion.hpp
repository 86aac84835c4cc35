#pragma once

#include <memory>
#include <vrecon/depth/depth_map.hpp>

/// @file
/// Sliding fusion takes the noise out of a frame's depth. It tracks each view's surface non-rigidly into the same
/// camera's neighbouring frames, and averages it with them where the tracking fits. Link vrecon::core.
///
///     std::vector<TrackableFrame> window;
///     for (const FrameSet& frame : three_frames) {
///       std::vector<DepthMap> maps;
///       intake.prepare(frame, maps);
///       window.emplace_back(std::move(maps));
///     }
///     const FusedViews fused = fuse_window(window[1], {window[0]}, {window[2]});

namespace vrecon {

/// A window has at most this many frames, counting the current one.
inline constexpr int kMaxWindow = 7;

class ViewSurface;

/// This holds the views of one frame, ready to be tracked from and to. It never changes, and its copies share its
/// memory.
class TrackableFrame {
 public:
  /// Fits surfaces to the maps, which must all be on one device.
  explicit TrackableFrame(std::vector<DepthMap> maps);

  /// Shares the other frame's memory. Moving does the same, so that no TrackableFrame is ever empty.
  TrackableFrame(const TrackableFrame&) = default;
  /// Shares the other frame's memory.
  TrackableFrame& operator=(const TrackableFrame&) = default;

  /// Returns the maps as they were given.
  const std::vector<DepthMap>& maps() const;
  /// Returns a surface for each map. This is for the library's own tracker.
  const std::vector<ViewSurface>& surfaces() const;

 private:
  struct Contents;
  std::shared_ptr<const Contents> contents_;
};

/// This is the result of fuse_window().
struct FusedViews {
  std::vector<DepthMap> maps;  ///< These are the current frame's maps, with the fused depth.
  float tracked_share = 0;     ///< This share of the surface could be tracked, as a mean over the neighbours.
};

/// Returns the maps of `current`, less the noise that the frames `before` and `after` it reveal. Each of those lists
/// begins with the frame that is nearest in time, and may be empty. Where tracking fails, the measured depth stays.
/// Nothing is kept from one call to the next. Throws an Error if there are more than kMaxWindow frames in all.
FusedViews fuse_window(const TrackableFrame& current, const std::vector<TrackableFrame>& before,
                       const std::vector<TrackableFrame>& after);

}  // namespace vrecon
