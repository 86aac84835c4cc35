#include "fusion/view_surface.hpp"

#include "core/launch.hpp"

namespace vrecon {

ViewSurface::ViewSurface(const DepthMap& map)
    : planes_(guess_planes(map.depth_m, map.pixel_m)),
      surfels_(map.device(), map.depth_m.width / kSurfelPx, map.depth_m.height / kSurfelPx),
      surfel_m_(kSurfelPx * map.pixel_m) {
  view_ = {{map.crop, map.depth_m.view(), map.free_m.view()}, planes_.view(), surfels_.view()};
  Viewpoint& viewpoint = view_.measured.crop.viewpoint;
  viewpoint.rotation.setIdentity();
  viewpoint.center_m.setZero();
  launch(device(), surfels_.width, surfels_.height, MakeSurfels{view_, surfels_.span()});
}

}  // namespace vrecon
