#include <vrecon/fusion/view_surface.hpp>

namespace vrecon {

void ViewSurface::build(const DepthMap& map) {
  guess_planes(map.depth_m, map.pixel_m, planes_);
  surfels_.reshape(map.depth_m.width / kSurfelPx, map.depth_m.height / kSurfelPx);
  surfel_m_ = kSurfelPx * map.pixel_m;
  view_ = {{map.crop, map.depth_m.view(), map.free_m.view()}, planes_.view(), surfels_.view()};
  Viewpoint& viewpoint = view_.measured.crop.viewpoint;
  viewpoint.rotation.setIdentity();
  viewpoint.center_m.setZero();
  for (int row = 0; row < surfels_.height; ++row) {
    for (int column = 0; column < surfels_.width; ++column) {
      const int x = kSurfelPx * column + 1, y = kSurfelPx * row + 1;
      surfels_(column, row) = map.depth_m(x, y) == 0
                                  ? Surfel{}
                                  : view_.on_ray(viewpoint.lens.ray(float(x), float(y)), {float(x), float(y), 1});
    }
  }
}

}  // namespace vrecon
