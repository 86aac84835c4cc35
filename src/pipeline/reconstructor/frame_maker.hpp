#pragma once

#include <variant>
#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/implicit/colornet.hpp>
#include <vrecon/implicit/geonet.hpp>
#include <vrecon/reconstructor.hpp>

#include <vrecon/color/baking.hpp>
#include "color/blending.hpp"
#include "fusion/sliding_window.hpp"

namespace vrecon {

/// This is a frame while it waits in the sliding window.
struct HeldFrame {
  std::variant<std::vector<DepthMap>, TrackableFrame> views;  ///< They are made trackable only if there is a window.
  FrameResult result;              ///< This holds what is known before the frame's turn, such as its warnings.
  std::vector<Image<Rgb>> photos;  ///< There is one for each camera of the rig, which may be empty.
  Rig upright_rig;                 ///< This is how the cameras stood in this frame.
  Pose world_from_upright = Pose::Identity();
  bool context = false;  ///< Such a frame only serves as a neighbour, and gets no mesh of its own.

  const std::vector<DepthMap>& maps() const {
    const auto* trackable = std::get_if<TrackableFrame>(&views);
    return trackable != nullptr ? trackable->maps() : std::get<std::vector<DepthMap>>(views);
  }
};
using Window = SlidingWindow<HeldFrame>;

/// This runs every stage from a window of prepared frames to one mesh: sliding fusion, the surface, cleaning up,
/// colour, and simplifying and texturing. Several threads may use it at once.
class FrameMaker {
 public:
  /// Loads the networks that the options ask for.
  explicit FrameMaker(const ReconstructorOptions& options);

  /// Makes the mesh of the turn's current frame. A FrameError is not thrown, but goes into the result.
  FrameResult make(const Window::Turn& turn) const;

 private:
  class StageTimer;

  void make_mesh(const Window::Turn& turn, FrameResult& result) const;

  /// Meshes the maps with GeoNet, or with a plain TSDF if there is no network.
  DeviceMesh find_surface(std::span<const DepthMap> maps, StageTimer& timer) const;

  /// Simplifies the result's mesh and bakes its texture, as the options ask. This runs on the CPU.
  void simplify_and_bake(FrameResult& result, StageTimer& timer) const;

  ReconstructorOptions options_;
  std::optional<GeoNet> geonet_;
  std::optional<ColorNet> colornet_;
};

}  // namespace vrecon
