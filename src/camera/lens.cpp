#include <algorithm>
#include <cmath>
#include <vrecon/camera/lens.hpp>
#include <vrecon/core/error.hpp>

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

void validate(const Lens& lens, std::string_view prefix) {
  if (lens.width < 1 || lens.height < 1 || lens.width > kMaxImageSide || lens.height > kMaxImageSide) {
    throw Error("{}width and height are {} x {}; expected 1 to {} pixels each", prefix, lens.width, lens.height,
                kMaxImageSide);
  }
  const auto width = float(lens.width), height = float(lens.height);
  if (!(lens.fx > 0.1f * width && lens.fy > 0.1f * height && lens.fx < 50 * width && lens.fy < 50 * height)) {
    throw Error(
        "{}fx and fy are {:g} and {:g} for an image of {} x {}; expected pixels, near the image's width "
        "(not millimetres or fractions of the image)",
        prefix, lens.fx, lens.fy, lens.width, lens.height);
  }
  // Cropped images move the centre a long way, so only a centre at or beyond the border is certainly wrong.
  if (!(lens.cx > 0.02f * width && lens.cx < 0.97f * width && lens.cy > 0.02f * height && lens.cy < 0.97f * height)) {
    throw Error(
        "{}cx and cy are {:g} and {:g} for an image of {} x {}; expected pixels, near {:g} and {:g} "
        "(are they normalised, or for another resolution?)",
        prefix, lens.cx, lens.cy, lens.width, lens.height, width / 2, height / 2);
  }
  const Distortion& d = lens.distortion;
  const float radius = lens.field_radius(), needed = 0.35f * std::min(width / lens.fx, height / lens.fy);
  if (!std::isfinite(d.p1 + d.p2 + d.codx + d.cody) || !(radius * d.radial(square(radius)) >= needed)) {
    throw Error("{}distortion folds the image over {:.0f} pixels from its centre; expected the terms of its model",
                prefix, lens.fx * radius * d.radial(square(radius)));
  }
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
