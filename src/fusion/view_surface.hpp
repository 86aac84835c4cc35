#pragma once

#include <vrecon/fusion/sliding_fusion.hpp>

#include "core/pixels.hpp"
#include "depth/depth_filter.hpp"

namespace vrecon {

/// A small piece of measured surface, in its camera's frame.
struct Surfel {
  Vec3 point_m = Vec3::Zero();
  Vec3 normal = Vec3::Zero();  ///< Toward the camera.
  float noise_m = 0;           ///< The scatter of the depths around it, along the normal.

  VRECON_HOST_DEVICE bool valid() const { return point_m.z() > 0; }
};

/// Each surfel stands for a square of this many pixels a side. Surfel (i, j) is centred on pixel (3 i + 1, 3 j + 1).
inline constexpr int kSurfelPx = 3;

inline Vec2 surfel_pixel(int column, int row) { return {float(kSurfelPx * column + 1), float(kSurfelPx * row + 1)}; }

/// A non-owning view of a ViewSurface, for kernels.
struct SurfaceView {
  DepthView measured;                          ///< Its viewpoint takes points in the camera's own frame.
  PlaneImages<ImageView<const float>> planes;  ///< Each pixel has a plane that is fitted to the depths around it.
  ImageView<const Surfel> surfels;

  /// Returns the point at depth 1 that a pixel sees.
  VRECON_HOST_DEVICE Vec3 ray(int x, int y) const {
    const Viewpoint& viewpoint = measured.crop.viewpoint;
    const Lens& lens = viewpoint.lens;
    if (viewpoint.distorted) return lens.ray(float(x), float(y));
    return {(float(x) - lens.cx) / lens.fx, (float(y) - lens.cy) / lens.fy, 1};
  }

  /// Returns the smoothed surface on the camera ray through a point, or an invalid surfel if there is none.
  /// `projected` is what Crop::locate gives for the point.
  VRECON_HOST_DEVICE Surfel on_ray(const Vec3& point_m, const Vec3& projected) const {
    const int x = nearest_px(projected.x()), y = nearest_px(projected.y());
    if (projected.z() == 0 || planes.depth_m(x, y) == 0) return {};
    const Vec2 depth_gradient(planes.slope_x_m(x, y), planes.slope_y_m(x, y));
    const float z = planes.depth_m(x, y) + depth_gradient.dot(projected.head<2>() - Vec2(float(x), float(y)));

    // The normal follows from the gradient of log depth by the ray's x and y.
    const Lens& lens = measured.crop.viewpoint.lens;
    const Vec3 sight = point_m / point_m.z();
    const Vec2 log_gradient(depth_gradient.x() * lens.fx / z, depth_gradient.y() * lens.fy / z);
    const Vec3 normal(log_gradient.x(), log_gradient.y(), -1 - log_gradient.dot(sight.head<2>()));
    const float inverse_length = 1 / normal.norm();
    return {
        .point_m = z * sight, .normal = inverse_length * normal, .noise_m = inverse_length * planes.roughness_m(x, y)};
  }
};

struct MakeSurfels {
  SurfaceView surface;
  ImageView<Surfel> surfels;

  VRECON_HOST_DEVICE void operator()(int column, int row) const {
    const int x = kSurfelPx * column + 1, y = kSurfelPx * row + 1;
    if (surface.measured.depth_m(x, y) == 0) {
      surfels(column, row) = {};
      return;
    }
    surfels(column, row) = surface.on_ray(surface.ray(x, y), {float(x), float(y), 1});
  }
};

/// What tracking needs of one DepthMap: its fitted planes and its surfels, on the map's device.
class ViewSurface {
 public:
  ViewSurface() = default;

  /// `map` must outlive this, unchanged. A TrackableFrame sees to that.
  explicit ViewSurface(const DepthMap& map);
  explicit ViewSurface(DepthMap&&) = delete;

  // Move-only, since a copy's view would point into the original.
  ViewSurface(ViewSurface&&) = default;
  ViewSurface& operator=(ViewSurface&&) = default;

  const SurfaceView& view() const { return view_; }
  const DeviceImage<Surfel>& surfels() const { return surfels_; }
  Device device() const { return surfels_.device(); }

  /// Returns the distance between neighbouring surfels on a surface that faces the camera.
  float surfel_m() const { return surfel_m_; }

 private:
  Planes planes_;
  DeviceImage<Surfel> surfels_;
  SurfaceView view_;
  float surfel_m_ = 0;
};

struct TrackableSurfaces {
  static const std::vector<ViewSurface>& of(const TrackableFrame& frame);
};

}  // namespace vrecon
