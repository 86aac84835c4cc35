#include <algorithm>
#include <cmath>
#include <vrecon/sensor/lens.hpp>

namespace vrecon {

Lens Lens::binned(int factor) const {
  const auto k = static_cast<float>(factor);
  return {width / factor, height / factor, fx / k, fy / k, (cx + 0.5f) / k - 0.5f, (cy + 0.5f) / k - 0.5f, distortion};
}

float Lens::field_radius() const {
  const float corner = std::hypot(std::max(cx, float(width) - cx) / fx, std::max(cy, float(height) - cy) / fy);
  constexpr float kStep = 0.01f;
  float radius = 0, shown = 0;
  while (radius < 10 && shown < 1.2f * corner) {
    const float next = (radius + kStep) * distortion.radial(square(radius + kStep));
    if (!(next > shown)) break;
    radius += kStep;
    shown = next;
  }
  return radius;
}

Viewpoint::Viewpoint(const Lens& optics, const Pose& world_from_camera)
    : lens(optics),
      rotation(world_from_camera.linear().transpose()),
      center_m(world_from_camera.translation()),
      field_radius2(square(optics.field_radius())),
      distorted(optics.distortion != Distortion{}) {}

Pose look_at(const Vec3& eye, const Vec3& target, const Vec3& up) {
  const Vec3 forward = (target - eye).normalized(), right = forward.cross(up).normalized();
  Pose world_from_camera = Pose::Identity();
  world_from_camera.linear() << right, forward.cross(right), forward;
  world_from_camera.translation() = eye;
  return world_from_camera;
}

}  // namespace vrecon
