#pragma once

#include <cmath>
#include <string_view>
#include <vrecon/core/types.hpp>

namespace vrecon {

/// The largest width or height of an image, in pixels.
inline constexpr int kMaxImageSide = 8192;

/// The formula by which a Distortion's coefficients are read.
enum class LensModel : std::uint8_t {
  kRational,       ///< OpenCV's model: a polynomial in k1 to k3 over one in k4 to k6, plus two tangential terms.
  kRational6kt,    ///< The model of early Kinects: the same about (codx, cody), with half the tangential xy terms.
  kModifiedBrown,  ///< RealSense's model, in which the tangential terms act on the radially distorted point.
  kEquidistant,    ///< A fisheye (Kannala and Brandt 2006), with a polynomial in k1 to k4 on the angle from the axis.
  kFov,            ///< A fisheye (Devernay and Faugeras 2001), in which k1 is the field's angle in radians.
};

/// How a lens departs from a pinhole, as a mapping of the plane z = 1. The coefficients are in OpenCV's order, and all
/// zeros give a pinhole.
struct Distortion {
  float k1 = 0;
  float k2 = 0;
  float p1 = 0;
  float p2 = 0;
  float k3 = 0;
  float k4 = 0;  ///< k4 to k6 are the rational model's denominator. A fisheye's fourth radial term is k4.
  float k5 = 0;
  float k6 = 0;
  float codx = 0;  ///< With cody, the centre of distortion.
  float cody = 0;
  LensModel model = LensModel::kRational;

  bool operator==(const Distortion&) const = default;

  /// Returns the factor by which the lens scales a point whose squared distance from the centre is `r2`.
  VRECON_HOST_DEVICE float radial(float r2) const {
    const bool is_fisheye = model >= LensModel::kEquidistant;
    if (!is_fisheye) return (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)));
    const float r = sqrtf(r2 + kTinyRadius2);
    if (model == LensModel::kFov) return k1 == 0 ? 1 : atanf(2 * r * tanf(k1 / 2)) / (k1 * r);
    const float angle = atanf(r), a2 = angle * angle;
    return angle / r * (1 + a2 * (k1 + a2 * (k2 + a2 * (k3 + a2 * k4))));
  }

  /// Moves a point of the plane z = 1 to where the lens shows it.
  VRECON_HOST_DEVICE Vec2 apply(const Vec2& p) const {
    const float x = p.x() - codx, y = p.y() - cody;
    const float r2 = x * x + y * y;
    const float scale = radial(r2);

    // OpenCV's tangential terms have a factor of 2 on x x, y y and x y, which the other models alter.
    const float factor = model == LensModel::kModifiedBrown ? 2 * scale * scale : 2;
    const float xy = (model == LensModel::kRational6kt ? 1 : factor) * x * y;
    return {codx + x * scale + p1 * xy + p2 * (r2 + factor * x * x),
            cody + y * scale + p1 * (r2 + factor * y * y) + p2 * xy};
  }

  /// Returns the point p that the lens shows at `seen`, by solving apply(p) = seen with Newton's method. The Jacobian
  /// is that of the radial part alone: d(r radial) / dr along the radius, and radial() across it.
  VRECON_HOST_DEVICE Vec2 remove(const Vec2& seen) const {
    constexpr int kMaxSteps = 20;
    constexpr float kTolerance2 = 1e-13f;                        // A squared residual near the precision of a float.
    constexpr float kMinDerivative = 0.1f, kMaxDerivative = 10;  // Limits on the step where the model folds over.
    Vec2 p = seen;
    for (int step = 0; step < kMaxSteps; ++step) {
      const Vec2 residual = seen - apply(p);
      if (residual.squaredNorm() < kTolerance2) break;
      const float r2 = p.squaredNorm(), scale = radial(r2);

      // d(r radial) / dr = radial + 2 r2 d(radial) / d(r2), here by a finite difference over 1% of r2.
      const float derivative = scale + 200 * (radial(1.01f * r2) - scale);
      const Vec2 along_radius = p * (p.dot(residual) / (r2 + kTinyRadius2));
      p += along_radius / clamp(derivative, kMinDerivative, kMaxDerivative) +
           (residual - along_radius) / clamp(scale, kMinDerivative, kMaxDerivative);
    }
    return p;
  }

 private:
  static constexpr float kTinyRadius2 = 1e-12f;  ///< Avoids a division by zero on the axis.
};

/// A camera's intrinsics. Its axes are x right, y down and z forward. Pixel (0, 0) is the centre of the first pixel.
struct Lens {
  int width = 0;
  int height = 0;
  float fx = 0;  ///< The focal lengths and the principal point are in pixels.
  float fy = 0;
  float cx = 0;
  float cy = 0;
  Distortion distortion{};

  /// Returns the pixel at which a point in the camera's axes appears. The point must lie in front of the camera.
  VRECON_HOST_DEVICE Vec2 project_px(const Vec3& point) const {
    const Vec2 p = distortion.apply(point.head<2>() / point.z());
    return {fx * p.x() + cx, fy * p.y() + cy};
  }

  /// Returns the point at depth 1, in the camera's axes, that a pixel sees.
  VRECON_HOST_DEVICE Vec3 ray(float x_px, float y_px) const {
    const Vec2 p = distortion.remove({(x_px - cx) / fx, (y_px - cy) / fy});
    return {p.x(), p.y(), 1};
  }

  /// Returns the lens of the smaller image in which each pixel covers `factor` x `factor` of this one's.
  Lens binned(int factor) const;

  /// Returns how far from the axis, on the plane z = 1, the distortion model holds. Further out it may fold points back
  /// into the image.
  float field_radius() const;
};

/// Throws an Error unless a real camera could have this lens. The message puts `prefix` before the field's name.
void validate(const Lens& lens, std::string_view prefix);

/// A lens placed in the world, in a form that lets kernels project points quickly.
struct Viewpoint {
  Lens lens;
  Eigen::Matrix3f rotation = Eigen::Matrix3f::Identity();  ///< Turns the world's axes into the camera's.
  Vec3 center_m = Vec3::Zero();                            ///< The camera's position in the world.
  float field_radius2 = 0;                                 ///< The square of Lens::field_radius().
  bool distorted = false;                                  ///< False for a pinhole, which projects faster.

  Viewpoint() = default;
  Viewpoint(const Lens& optics, const Pose& world_from_camera);

  /// Returns a world point's pixel x, pixel y and depth in metres. All three are 0 if the point is outside the image.
  VRECON_HOST_DEVICE Vec3 project(const Vec3& world_m) const {
    const Vec3 seen = project_unclipped(world_m);
    const bool inside = seen.x() > -0.5f && seen.y() > -0.5f && seen.x() < float(lens.width) - 0.5f &&
                        seen.y() < float(lens.height) - 0.5f;
    return inside ? seen : Vec3(0, 0, 0);
  }

  /// Projects as project() does, but also points beside the image. The result is 0 only for a point that is behind the
  /// camera, within a centimetre of its plane, or beyond the field radius.
  VRECON_HOST_DEVICE Vec3 project_unclipped(const Vec3& world_m) const {
    constexpr float kNearPlaneM = 0.01f;
    // The product is written out, since Eigen's vector instructions are slow on numbers that were stored one by one.
    const float dx = world_m.x() - center_m.x(), dy = world_m.y() - center_m.y(), dz = world_m.z() - center_m.z();
    const auto along = [&](int axis) {
      return rotation(axis, 0) * dx + rotation(axis, 1) * dy + rotation(axis, 2) * dz;
    };
    const float z = along(2);
    if (!(z > kNearPlaneM)) return {0, 0, 0};
    const float inverse_z = 1 / z;
    float x = along(0) * inverse_z, y = along(1) * inverse_z;
    if (distorted) {
      if (x * x + y * y > field_radius2) return {0, 0, 0};
      const Vec2 p = lens.distortion.apply({x, y});
      x = p.x();
      y = p.y();
    }
    return {lens.fx * x + lens.cx, lens.fy * y + lens.cy, z};
  }

  /// Returns the world direction that a pixel sees, scaled so that it advances by 1 in depth.
  VRECON_HOST_DEVICE Vec3 ray(float x_px, float y_px) const { return rotation.transpose() * lens.ray(x_px, y_px); }

  /// Returns the world point that a pixel sees at this depth.
  VRECON_HOST_DEVICE Vec3 unproject(float x_px, float y_px, float depth_m) const {
    return center_m + depth_m * ray(x_px, y_px);
  }
};

/// Returns world_from_camera for a camera at `eye` that looks at `target`, with `up` toward the top of its image.
Pose look_at(const Vec3& eye, const Vec3& target, const Vec3& up);

}  // namespace vrecon
