#include <algorithm>
#include <cmath>
#include <vrecon/camera/lens.hpp>
#include <vrecon/core/error.hpp>

namespace vrecon {
namespace {

// The limits on a lens are wide, since they only have to catch values in the wrong unit or for the wrong model. All are
// multiples of the image's width or height.
constexpr float kMinFocalLength = 0.1f, kMaxFocalLength = 50;

// Cropping moves the principal point a long way, so only one at or beyond the border is certainly wrong.
constexpr float kMinPrincipalPoint = 0.02f, kMaxPrincipalPoint = 0.97f;

// The distortion must not fold the image over within this distance of the principal point.
constexpr float kMinUnfoldedRadius = 0.35f;

bool is_between(float value, float low, float high) { return value > low && value < high; }

/// Returns the distance from the axis at which the lens shows a point at `radius`, both on the plane z = 1.
float distorted_radius(const Distortion& distortion, float radius) {
  return radius * distortion.radial(square(radius));
}

}  // namespace

Lens Lens::binned(int factor) const {
  const auto k = static_cast<float>(factor);
  return {.width = width / factor,
          .height = height / factor,
          .fx = fx / k,
          .fy = fy / k,
          .cx = (cx + 0.5f) / k - 0.5f,
          .cy = (cy + 0.5f) / k - 0.5f,
          .distortion = distortion};
}

float Lens::field_radius() const {
  constexpr float kStep = 0.01f;
  constexpr float kMaxRadius = 10;       // 84 degrees from the axis.
  constexpr float kCornerMargin = 1.2f;  // The search ends this far beyond the image's farthest corner.

  // Step outward for as long as the distorted radius grows too.
  const float corner = std::hypot(std::max(cx, float(width) - cx) / fx, std::max(cy, float(height) - cy) / fy);
  float radius = 0, shown = 0;
  while (radius < kMaxRadius && shown < kCornerMargin * corner) {
    const float next = distorted_radius(distortion, radius + kStep);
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
  if (!is_between(lens.fx, kMinFocalLength * width, kMaxFocalLength * width) ||
      !is_between(lens.fy, kMinFocalLength * height, kMaxFocalLength * height)) {
    throw Error(
        "{}fx and fy are {:g} and {:g} for an image of {} x {}; expected pixels, near the image's width "
        "(not millimetres or fractions of the image)",
        prefix, lens.fx, lens.fy, lens.width, lens.height);
  }
  if (!is_between(lens.cx, kMinPrincipalPoint * width, kMaxPrincipalPoint * width) ||
      !is_between(lens.cy, kMinPrincipalPoint * height, kMaxPrincipalPoint * height)) {
    throw Error(
        "{}cx and cy are {:g} and {:g} for an image of {} x {}; expected pixels, near {:g} and {:g} "
        "(are they normalised, or for another resolution?)",
        prefix, lens.cx, lens.cy, lens.width, lens.height, width / 2, height / 2);
  }
  const Distortion& d = lens.distortion;
  const float unfolded = distorted_radius(d, lens.field_radius());
  const float needed = kMinUnfoldedRadius * std::min(width / lens.fx, height / lens.fy);
  if (!std::isfinite(d.p1 + d.p2 + d.codx + d.cody) || !(unfolded >= needed)) {
    throw Error("{}distortion folds the image over {:.0f} pixels from its centre; expected the terms of its model",
                prefix, lens.fx * unfolded);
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
