#include <algorithm>

#include "segmentation/masks.hpp"

namespace vrecon {
namespace {

constexpr int kTilePx = 360, kTilesInRow = 4;
constexpr Rgb kNothing = {24, 24, 28}, kKeptHole = {150, 90, 220};

/// Returns from 0 to 1 how brightly a light at the camera falls on the surface at a pixel.
float shade(const Image<std::uint16_t>& depth, const Lens& lens, int x, int y, int step) {
  constexpr float kAmbient = 0.25f;
  const auto slope = [&](int u, int v) {
    const bool is_known = depth.contains(u, v) && depth(u, v) != 0;
    return is_known ? lens.fx * float(depth(u, v) - depth(x, y)) / (float(step) * float(depth(x, y))) : 0;
  };
  return kAmbient + (1 - kAmbient) / Vec3(slope(x + step, y), slope(x, y + step), 1).norm();
}

void draw_tile(const View& view, const Camera& camera, const Vec3& up, const Eigen::Vector2i& corner,
               Image<Rgb>& picture) {
  const Vec3 kept(255, 150, 60), dropped(170, 170, 175);
  const Vec3 up_in_image = camera.world_from_depth.linear().transpose() * up;
  const float quarters = std::round(std::atan2(up_in_image.x(), -up_in_image.y()) / (kPi / 2));
  const float scale = float(std::max(view.depth.width, view.depth.height)) / kTilePx;
  const Eigen::Matrix2f image_from_tile = scale * Eigen::Rotation2Df(quarters * kPi / 2).matrix();
  const Vec2 image_middle = Vec2(float(view.depth.width - 1), float(view.depth.height - 1)) / 2;
  for (int row = 0; row < kTilePx; ++row) {
    for (int column = 0; column < kTilePx; ++column) {
      const Vec2 from_middle = Vec2(float(column), float(row)).array() - (kTilePx - 1) / 2.0f;
      const Vec2 at = image_middle + image_from_tile * from_middle;
      const int x = round_int(at.x()), y = round_int(at.y());
      if (!view.depth.contains(x, y)) continue;
      Rgb& pixel = picture(corner.x() + column, corner.y() + row);
      if (view.depth(x, y) != 0) {
        pixel =
            to_rgb(shade(view.depth, camera.depth, x, y, 1 + int(2 * scale)) * (view.mask(x, y) != 0 ? kept : dropped));
      } else if (view.mask(x, y) != 0) {
        pixel = kKeptHole;
      }
    }
  }
}

}  // namespace

Image<Rgb> draw_subjects(const FrameSet& frame, const Rig& rig) {
  const int count = int(frame.views.size());
  Image<Rgb> picture(kTilePx * std::min(count, kTilesInRow), kTilePx * ((count + kTilesInRow - 1) / kTilesInRow),
                     kNothing);
  for (int c = 0; c < count; ++c) {
    const Eigen::Vector2i corner = kTilePx * Eigen::Vector2i(c % kTilesInRow, c / kTilesInRow);
    draw_tile(frame.views[c], rig.cameras[c], up_direction(rig), corner, picture);
  }
  return picture;
}

}  // namespace vrecon
