#pragma once

#include <chrono>
#include <vrecon/implicit/colornet.hpp>
#include <vrecon/implicit/geonet.hpp>
#include <vrecon/reconstructor.hpp>

namespace vrecon {

/// What is wanted of each frame.
struct FrameNeeds {
  bool mesh = true;      ///< Without this, the mesh is neither simplified nor textured, whatever the options say.
  bool painter = false;  ///< MeshFrame::painter, from which a take is tracked.
  /// A frame with a damaged view is made from the other cameras' and not skipped, as suits a video.
  bool every_frame = false;
};

/// A frame's result, as sinks get it.
struct MeshFrame : FrameResult {
  /// The unsimplified mesh with its photos, in the rig's world. Null unless it is needed, and there is a mesh.
  std::shared_ptr<const Painter> painter;

  std::chrono::steady_clock::time_point arrival{};  ///< When the frame's last image was there.
  double reading_seconds = 0;
  bool lacks_neighbours = false;  ///< Some were dropped to keep up, or come after an error that ended the capture.
};

/// A frame's views with those of its neighbours, as fuse_window() takes them.
struct FrameWindow {
  TrackableFrame current;
  std::vector<TrackableFrame> before, after;
};

/// Runs every stage from a prepared frame to its mesh. It keeps nothing from frame to frame, and several threads may
/// use it at once. Link vrecon::implicit.
class FrameMaker {
 public:
  /// Loads the networks that the options ask for.
  explicit FrameMaker(ReconstructorOptions options, const FrameNeeds& needs = {});

  /// If there is a window, its current maps are used in place of the frame's. A FrameError goes into the result.
  MeshFrame make(const PreparedFrame& frame, const std::optional<FrameWindow>& window = {}) const;

 private:
  class StageTimer;

  void make_mesh(const PreparedFrame& frame, const std::optional<FrameWindow>& window, MeshFrame& result) const;
  DeviceMesh find_surface(std::span<const DepthMap> maps, StageTimer& timer) const;
  void simplify_and_bake(MeshFrame& result, StageTimer& timer) const;

  ReconstructorOptions options_;
  FrameNeeds needs_;
  std::optional<GeoNet> geonet_;
  std::optional<ColorNet> colornet_;
};

}  // namespace vrecon
