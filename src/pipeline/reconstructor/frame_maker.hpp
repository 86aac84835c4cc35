#pragma once

#include <variant>
#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/implicit/colornet.hpp>
#include <vrecon/implicit/geonet.hpp>
#include <vrecon/reconstructor.hpp>

#include "color/blending.hpp"
#include "fusion/sliding_window.hpp"

namespace vrecon {

/// A frame in the window.
struct HeldFrame {
  std::variant<std::vector<DepthMap>, TrackableFrame> views;  ///< They are made trackable only if there is a window.
  FrameResult result;                                         ///< What is known before its turn.
  std::vector<Image<Rgb>> photos;
  bool context = false;

  const std::vector<DepthMap>& maps() const {
    const auto* trackable = std::get_if<TrackableFrame>(&views);
    return trackable != nullptr ? trackable->maps() : std::get<std::vector<DepthMap>>(views);
  }
};
using Window = SlidingWindow<HeldFrame>;

/// Every stage from a window of prepared frames to one mesh. Several threads may use it at once.
class FrameMaker {
 public:
  /// `intake` must outlive this.
  FrameMaker(const ReconstructorOptions& options, const Intake& intake);

  FrameResult make(const Window::Turn& turn) const;

 private:
  class Clock;

  DeviceMesh find_surface(std::span<const DepthMap> maps, Clock& clock) const;
  void make_mesh(const Window::Turn& turn, FrameResult& result) const;
  void export_mesh(const HeldFrame& frame, const ColorSamples& glimpses, std::span<const Vec3> gains,
                   FrameResult& result, Clock& clock) const;

  ReconstructorOptions options_;
  const Intake* intake_;
  std::optional<GeoNet> geonet_;
  std::optional<ColorNet> colornet_;
};

}  // namespace vrecon
