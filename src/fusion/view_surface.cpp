#include "fusion/view_surface.hpp"

#include "core/launch.hpp"

namespace vrecon {

ViewSurface::ViewSurface(const DepthMap& map)
    : planes_(guess_planes(map.depth_m, map.pixel_m)),
      surfels_(map.device(), map.depth_m.width / kSurfelPx, map.depth_m.height / kSurfelPx),
      surfel_m_(kSurfelPx * map.pixel_m) {
  view_ = {.measured = {.crop = map.crop, .depth_m = map.depth_m.view(), .free_m = map.free_m.view()},
           .planes = planes_.view(),
           .surfels = surfels_.view()};

  // Tracking works in the camera's own frame, so the camera's pose is left out.
  Viewpoint& viewpoint = view_.measured.crop.viewpoint;
  viewpoint.rotation.setIdentity();
  viewpoint.center_m.setZero();
  launch(device(), surfels_.width, surfels_.height, MakeSurfels{.surface = view_, .surfels = surfels_.span()});
}

}  // namespace vrecon
