#pragma once

#include <cmath>
#include <string_view>
#include <vrecon/core/types.hpp>

namespace vrecon {

inline constexpr int kMaxImageSide = 8192;  ///< Pixels.

enum class LensModel : std::uint8_t {
  kRational,       ///< OpenCV's: k1 to k3 over k4 to k6, plus two tangential terms.
  kRational6kt,    ///< Early Kinects: the same about (codx, cody), with half the tangential xy terms.
  kModifiedBrown,  ///< RealSense: the tangential terms act on the radially distorted point.
  kEquidistant,    ///< A fisheye (Kannala and Brandt): k1 to k4 on the angle.
  kFov,            ///< A fisheye (Devernay and Faugeras): k1 is its angle in radians.
};

/// All zeros is a pinhole.
struct Distortion {
  float k1 = 0, k2 = 0, p1 = 0, p2 = 0, k3 = 0, k4 = 0, k5 = 0, k6 = 0, codx = 0, cody = 0;
  LensModel model = LensModel::kRational;

  bool operator==(const Distortion&) const = default;

  /// By how much a point at this squared radius moves outward.
  VRECON_HOST_DEVICE float radial(float r2) const {
    if (model < LensModel::kEquidistant)
      return (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)));
    const float r = sqrtf(r2 + 1e-12f);
    if (model == LensModel::kFov) return k1 == 0 ? 1 : atanf(2 * r * tanf(k1 / 2)) / (k1 * r);
    const float angle = atanf(r), a2 = angle * angle;
    return angle / r * (1 + a2 * (k1 + a2 * (k2 + a2 * (k3 + a2 * k4))));
  }

  /// Moves a point of the plane z = 1 to where the lens shows it.
  VRECON_HOST_DEVICE Vec2 apply(const Vec2& p) const {
    const float x = p.x() - codx, y = p.y() - cody, r2 = x * x + y * y, scale = radial(r2);
    const float twice = model == LensModel::kModifiedBrown ? 2 * scale * scale : 2;
    const float xy = (model == LensModel::kRational6kt ? 1 : twice) * x * y;
    return {codx + x * scale + p1 * xy + p2 * (r2 + twice * x * x),
            cody + y * scale + p1 * (r2 + twice * y * y) + p2 * xy};
  }

  /// The inverse of apply(), by Newton steps along the radius.
  VRECON_HOST_DEVICE Vec2 remove(const Vec2& seen) const {
    Vec2 p = seen;
    for (int step = 0; step < 20; ++step) {
      const Vec2 miss = seen - apply(p);
      if (miss.squaredNorm() < 1e-13f) break;
      const float r2 = p.squaredNorm(), scale = radial(r2);
      const float slope = scale + 200 * (radial(1.01f * r2) - scale);
      const Vec2 along = p * (p.dot(miss) / (r2 + 1e-12f));
      p += along / clamp(slope, 0.1f, 10) + (miss - along) / clamp(scale, 0.1f, 10);
    }
    return p;
  }
};

/// Camera axes are x right, y down, z forward. Pixel (0, 0) is the centre of the first pixel.
struct Lens {
  int width = 0, height = 0;
  float fx = 0, fy = 0, cx = 0, cy = 0;
  Distortion distortion{};

  VRECON_HOST_DEVICE Vec2 project_px(const Vec3& point) const {
    const Vec2 p = distortion.apply(point.head<2>() / point.z());
    return {fx * p.x() + cx, fy * p.y() + cy};
  }

  /// The point at depth 1 that a pixel sees.
  VRECON_HOST_DEVICE Vec3 ray(float x_px, float y_px) const {
    const Vec2 p = distortion.remove({(x_px - cx) / fx, (y_px - cy) / fy});
    return {p.x(), p.y(), 1};
  }

  /// The lens of the image whose pixels are `factor` x `factor` of this one's.
  Lens binned(int factor) const;

  /// How far from the axis, on the plane z = 1, the model holds. Further out it may fold back into the image.
  float field_radius() const;
};

/// Throws unless the lens is one that a camera could have. `prefix` stands before the field's name in the message.
void validate(const Lens& lens, std::string_view prefix);

/// A lens placed in the world.
struct Viewpoint {
  Lens lens;
  Eigen::Matrix3f rotation = Eigen::Matrix3f::Identity();  ///< Camera from world.
  Vec3 center_m = Vec3::Zero();
  float field_radius2 = 0;
  bool distorted = false;

  Viewpoint() = default;
  Viewpoint(const Lens& optics, const Pose& world_from_camera);

  /// Pixel x, pixel y and depth. The depth is 0 for a point outside the camera's image.
  VRECON_HOST_DEVICE Vec3 project(const Vec3& world_m) const {
    const Vec3 seen = project_unclipped(world_m);
    const bool inside = seen.x() > -0.5f && seen.y() > -0.5f && seen.x() < float(lens.width) - 0.5f &&
                        seen.y() < float(lens.height) - 0.5f;
    return inside ? seen : Vec3(0, 0, 0);
  }

  /// As project(), but the depth is 0 only behind the camera or beyond the lens model's field.
  VRECON_HOST_DEVICE Vec3 project_unclipped(const Vec3& world_m) const {
    // Written out, since Eigen's vector instructions are slow on three numbers that were just stored one by one.
    const float dx = world_m.x() - center_m.x(), dy = world_m.y() - center_m.y(), dz = world_m.z() - center_m.z();
    const auto along = [&](int axis) {
      return rotation(axis, 0) * dx + rotation(axis, 1) * dy + rotation(axis, 2) * dz;
    };
    const float z = along(2);
    if (!(z > 0.01f)) return {0, 0, 0};
    const float per_z = 1 / z;
    float x = along(0) * per_z, y = along(1) * per_z;
    if (distorted) {
      if (x * x + y * y > field_radius2) return {0, 0, 0};
      const Vec2 p = lens.distortion.apply({x, y});
      x = p.x();
      y = p.y();
    }
    return {lens.fx * x + lens.cx, lens.fy * y + lens.cy, z};
  }

  /// The world direction of a pixel, scaled so that a multiple of it is a depth.
  VRECON_HOST_DEVICE Vec3 ray(float x_px, float y_px) const { return rotation.transpose() * lens.ray(x_px, y_px); }
  VRECON_HOST_DEVICE Vec3 unproject(float x_px, float y_px, float depth_m) const {
    return center_m + depth_m * ray(x_px, y_px);
  }
};

/// A camera at `eye` that looks at `target`, with `up` at the top of its image. Returns world_from_camera.
Pose look_at(const Vec3& eye, const Vec3& target, const Vec3& up);

}  // namespace vrecon
