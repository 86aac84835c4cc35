#pragma once

#include <vrecon/depth/depth_map.hpp>

#include "depth/depth_filter.hpp"

namespace vrecon {

/// A small piece of measured surface, in its camera's frame.
struct Surfel {
  Vec3 point_m = Vec3::Zero();
  Vec3 normal = Vec3::Zero();  ///< Toward the camera.
  float noise_m = 0;           ///< Of the depths around it, along the normal.

  VRECON_HOST_DEVICE bool valid() const { return point_m.z() > 0; }
};

/// Surfel (i, j) stands for this many pixels each way, around pixel (i, j) times this, plus 1.
inline constexpr int kSurfelPx = 3;

/// A ViewSurface as kernels hold it.
struct SurfaceView {
  DepthView measured;  ///< Its viewpoint takes points in the camera's own frame.
  PlanesOf<ImageView<const float>> planes;
  ImageView<const Surfel> surfels;

  /// The smoothed surface on the ray of a point, given with the place where Crop::locate found it.
  VRECON_HOST_DEVICE Surfel on_ray(const Vec3& point_m, const Vec3& seen) const {
    const int x = round_int(seen.x()), y = round_int(seen.y());
    if (seen.z() == 0 || planes.depth_m(x, y) == 0) return {};
    const Vec2 slope(planes.slope_x_m(x, y), planes.slope_y_m(x, y));
    const float z = planes.depth_m(x, y) + slope.dot(seen.head<2>() - Vec2(float(x), float(y)));
    const Lens& lens = measured.crop.viewpoint.lens;
    const Vec3 ray = point_m / point_m.z();
    const Vec2 tilt(slope.x() * lens.fx / z, slope.y() * lens.fy / z);
    const Vec3 normal(tilt.x(), tilt.y(), -1 - tilt.dot(ray.head<2>()));
    const float shrink = 1 / normal.norm();
    return {z * ray, shrink * normal, shrink * planes.roughness_m(x, y)};
  }
};

struct MakeSurfels {
  SurfaceView view;
  ImageView<Surfel> surfels;

  VRECON_HOST_DEVICE void operator()(int column, int row) const {
    const int x = kSurfelPx * column + 1, y = kSurfelPx * row + 1;
    surfels(column, row) =
        view.measured.depth_m(x, y) == 0
            ? Surfel{}
            : view.on_ray(view.measured.crop.viewpoint.lens.ray(float(x), float(y)), {float(x), float(y), 1});
  }
};

/// What tracking needs of one DepthMap, on its device.
class ViewSurface {
 public:
  ViewSurface() = default;

  /// `map` must outlive this, unchanged. A TrackableFrame sees to that.
  explicit ViewSurface(const DepthMap& map);
  explicit ViewSurface(DepthMap&&) = delete;

  // A copy's view would point into the original.
  ViewSurface(ViewSurface&&) = default;
  ViewSurface& operator=(ViewSurface&&) = default;

  const SurfaceView& view() const { return view_; }
  Device device() const { return surfels_.device(); }
  float surfel_m() const { return surfel_m_; }  ///< Between two surfels that face the camera.

 private:
  Planes planes_;
  DeviceImage<Surfel> surfels_;
  SurfaceView view_;
  float surfel_m_ = 0;
};

}  // namespace vrecon
