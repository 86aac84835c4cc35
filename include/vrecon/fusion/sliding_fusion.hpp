#pragma once

#include <memory>
#include <vrecon/core/settings.hpp>
#include <vrecon/depth/depth_map.hpp>

/// @file
/// Sliding fusion takes the noise out of a frame's depth. It tracks each view's surface non-rigidly into the same
/// camera's neighbouring frames, and averages it with them where the tracking fits. Link vrecon::core.
///
///     std::vector<TrackableFrame> window;
///     for (const FrameSet& frame : three_frames) window.emplace_back(intake.prepare(frame).maps);
///     const FusedViews fused = fuse_window(window[1], {window[0]}, {window[2]});

namespace vrecon {

/// A window has at most this many frames, counting the current one.
inline constexpr int kMaxWindow = 7;

/// The tracking is embedded deformation (Sumner et al. 2007), on a coarse graph and then on a fine one.
struct SlidingFusionOptions {
  /// The weights of an edge of each graph against a match. A softer graph would follow the depth noise.
  float coarse_rigidity = 0.07f;
  float fine_rigidity = 0.3f;

  /// An edge that is stretched this far has half its weight, so that parts which are wrongly joined can still part.
  float tear_m = 0.012f;

  float max_match_distance_m = 0.03f;  ///< A projective match is dropped if its two points are further apart,
  float min_match_cosine = 0.7f;       ///< or if its normals differ by more than this (45 degrees).

  /// A node is not trusted at all where the squared residuals around it are this many times the view's usual ones.
  /// Raising it fuses more of the surface, at the risk of blurring what was tracked badly.
  float max_misfit = 7;

  Settings settings() {
    return {{"coarse_rigidity", &coarse_rigidity, 0, 100},
            {"fine_rigidity", &fine_rigidity, 0, 100},
            {"tear_m", &tear_m, 1e-4, 1},
            {"max_match_distance_m", &max_match_distance_m},
            {"min_match_cosine", &min_match_cosine},
            {"max_misfit", &max_misfit, 4, 1000}};
  }
};

/// The views of one frame, ready to be tracked from and to. It never changes, and its copies share its memory.
class TrackableFrame {
 public:
  /// Fits surfaces to the maps, which must all be on one device.
  explicit TrackableFrame(std::vector<DepthMap> maps);

  /// Moving copies too, so that no TrackableFrame is ever empty.
  TrackableFrame(const TrackableFrame&) = default;
  TrackableFrame& operator=(const TrackableFrame&) = default;

  /// Returns the maps as they were given.
  const std::vector<DepthMap>& maps() const;

 private:
  friend struct TrackableSurfaces;
  struct Contents;
  std::shared_ptr<const Contents> contents_;
};

/// Where a small piece of measured surface is in the nearest frames before and after its own. All is in the maps'
/// frame.
struct SurfelMotion {
  Vec3 point_m = Vec3::Zero();
  Vec3 backward_m = Vec3::Zero(), forward_m = Vec3::Zero();  ///< Its displacements.
  /// 1 where the surface around fits that frame to within the noise, and 0 where it does not, or there is no frame.
  float backward_trust = 0, forward_trust = 0;
};

struct FusedViews {
  std::vector<DepthMap> maps;  ///< The current frame's, with the fused depth.
  float tracked_share = 0;     ///< The share of the surface that could be tracked, as a mean over the neighbours.
  std::vector<std::vector<SurfelMotion>> motion;  ///< For each map, that of every third pixel of every third row.
};

/// Returns the maps of `current`, less the noise that the frames `before` and `after` it reveal. Each of those lists
/// begins with the frame that is nearest in time, and may be empty. Where tracking fails, the measured depth stays.
/// Nothing is kept from one call to the next. Throws an Error if there are more than kMaxWindow frames in all.
FusedViews fuse_window(const TrackableFrame& current, const std::vector<TrackableFrame>& before,
                       const std::vector<TrackableFrame>& after, const SlidingFusionOptions& options = {});

}  // namespace vrecon
