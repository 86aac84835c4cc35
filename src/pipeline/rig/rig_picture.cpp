#include "pipeline/rig/rig_picture.hpp"

#include <vrecon/io/rig_jobs.hpp>

#include "camera/upright.hpp"

namespace vrecon {
namespace {

/// Each camera's points, with +Y up.
using Clouds = std::vector<std::vector<Vec3>>;

/// A square of the picture, and what it shows.
struct Tile {
  Box shown_m;
  Eigen::Matrix3f axes;  ///< Its rows are the directions to the right, downward and away from the viewer.
  Eigen::Vector2i corner_px;
  int side_px = 0;
};

/// Draws each point as a dot of 2 x 2 pixels, nearer ones over farther ones.
void draw_tile(const Clouds& clouds, const Tile& tile, Image<Rgb>& picture) {
  constexpr float kFilledShare = 0.92f, kLeastExtentM = 0.3f;
  Box seen_m;
  for (const std::vector<Vec3>& cloud : clouds) {
    for (const Vec3& point_m : cloud) {
      if (tile.shown_m.contains(point_m)) seen_m.extend(tile.axes * point_m);
    }
  }
  if (seen_m.isEmpty()) return;
  const float px_per_m =
      kFilledShare * float(tile.side_px) / std::max(seen_m.sizes().head<2>().maxCoeff(), kLeastExtentM);
  Image<float> nearest(tile.side_px, tile.side_px, kFar);
  for (std::size_t c = 0; c < clouds.size(); ++c) {
    for (const Vec3& point_m : clouds[c]) {
      if (!tile.shown_m.contains(point_m)) continue;
      const Vec3 at = (px_per_m * (tile.axes * point_m - seen_m.center())).array() + float(tile.side_px) / 2;
      for (int corner = 0; corner < 4; ++corner) {
        const int x = int(at.x()) + corner % 2, y = int(at.y()) + corner / 2;
        if (!nearest.contains(x, y) || at.z() > nearest(x, y)) continue;
        nearest(x, y) = at.z();
        picture(tile.corner_px.x() + x, tile.corner_px.y() + y) = kCameraColors[c].second;
      }
    }
  }
}

}  // namespace

Image<Rgb> draw_rig_picture(const Rig& rig, std::span<const DepthMap> maps) {
  constexpr int kSidePx = 900, kSliceSidePx = kSidePx / 3;
  constexpr std::array<float, 3> kSliceHeightShares = {0.9f, 0.57f, 0.24f};  // The head, the hips and the knees.
  constexpr float kSliceThicknessM = 0.01f;
  constexpr Rgb kBackground = {24, 24, 28};
  const Eigen::Matrix3f from_front{{1, 0, 0}, {0, -1, 0}, {0, 0, -1}};
  const Eigen::Matrix3f from_side{{0, 0, -1}, {0, -1, 0}, {-1, 0, 0}};
  const Eigen::Matrix3f from_above{{1, 0, 0}, {0, 0, 1}, {0, -1, 0}};

  const Eigen::Matrix3f upright = upright_from_world(up_direction(rig));
  Clouds clouds(rig.cameras.size());
  Box all_m;
  for (const DepthMap& map : maps) {
    for (const Vec3& point_m : measured_points(map, 1))
      all_m.extend(clouds[map.camera].emplace_back(upright * point_m));
  }
  Image<Rgb> picture(2 * kSidePx + kSliceSidePx, kSidePx, kBackground);
  draw_tile(clouds, {.shown_m = all_m, .axes = from_front, .corner_px = {0, 0}, .side_px = kSidePx}, picture);
  draw_tile(clouds, {.shown_m = all_m, .axes = from_side, .corner_px = {kSidePx, 0}, .side_px = kSidePx}, picture);
  for (int i = 0; i < std::ssize(kSliceHeightShares); ++i) {
    Tile slice{
        .shown_m = all_m, .axes = from_above, .corner_px = {2 * kSidePx, i * kSliceSidePx}, .side_px = kSliceSidePx};
    slice.shown_m.min().y() += all_m.sizes().y() * kSliceHeightShares[i];
    slice.shown_m.max().y() = slice.shown_m.min().y() + kSliceThicknessM;
    draw_tile(clouds, slice, picture);
  }
  return picture;
}

}  // namespace vrecon
