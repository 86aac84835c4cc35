#include "synth/room.hpp"

#include <vrecon/core/error.hpp>

#include "io/board/board.hpp"

namespace vrecon {
namespace {

/// Adds a parallelogram, given by one corner and the two sides that start there.
void add_quad(Mesh& mesh, const Vec3& corner_m, const Vec3& across_m, const Vec3& along_m, const Rgb& color) {
  const int first = int(mesh.vertices.size());
  mesh.vertices.insert(mesh.vertices.end(),
                       {corner_m, corner_m + across_m, corner_m + across_m + along_m, corner_m + along_m});
  mesh.colors.resize(mesh.vertices.size(), color);
  mesh.faces.insert(mesh.faces.end(), {{first, first + 1, first + 2}, {first, first + 2, first + 3}});
}

/// A box along the world's axes.
struct Block {
  Vec3 base_m;  ///< The middle of its underside.
  Vec3 size_m;
  Rgb color;
};

void add_block(Mesh& mesh, const Block& block) {
  const Vec3 low_m = block.base_m - Vec3(block.size_m.x(), 0, block.size_m.z()) / 2;
  const Eigen::Matrix3f edges_m = block.size_m.asDiagonal();
  for (int axis = 0; axis < 3; ++axis) {
    for (const float end : {0.0f, 1.0f}) {
      add_quad(mesh, low_m + end * edges_m.col(axis), edges_m.col((axis + 1) % 3), edges_m.col((axis + 2) % 3),
               block.color);
    }
  }
}

/// Makes the board with its middle at the origin of `world_from_board`. Its face looks along -Z, and is a mosaic of
/// small tiles that each have one colour.
Mesh make_board(const Pose& world_from_board) {
  constexpr float kSquareM = 0.118f;
  constexpr int kTilesPerSquare = 8;
  constexpr float kTileM = kSquareM / kTilesPerSquare;
  constexpr int kPixelsPerTile = 10;  // The board is drawn this much finer than the tiles, and read at their centres.
  constexpr std::uint8_t kBlack = 30, kWhite = 225;
  constexpr float kThicknessM = 0.005f;
  constexpr Rgb kBackColor = {200, 190, 170};

  const Image<std::uint8_t> picture = draw_board(kPixelsPerTile * kTilesPerSquare);
  const int columns = picture.width / kPixelsPerTile, rows = picture.height / kPixelsPerTile;
  const Vec3 right_m = kTileM * world_from_board.linear().col(0);
  const Vec3 down_m = kTileM * world_from_board.linear().col(1);
  const Vec3 corner_m = world_from_board.translation() - right_m * float(columns) / 2 - down_m * float(rows) / 2;
  Mesh mesh;
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < columns; ++x) {
      const bool is_black =
          picture(kPixelsPerTile * x + kPixelsPerTile / 2, kPixelsPerTile * y + kPixelsPerTile / 2) == 0;
      const std::uint8_t level = is_black ? kBlack : kWhite;
      add_quad(mesh, corner_m + float(x) * right_m + float(y) * down_m, right_m, down_m, {level, level, level});
    }
  }
  add_quad(mesh, corner_m + kThicknessM * world_from_board.linear().col(2), float(columns) * right_m,
           float(rows) * down_m, kBackColor);
  return mesh;
}

}  // namespace

Mesh make_room(const Vec3& ground_m, const Rig& rig) {
  Vec3 to_camera_m = rig.cameras[0].world_from_depth.translation() - ground_m;
  to_camera_m.y() = 0;
  // Furniture is placed by its angle from the first camera, and by its distance as a share of that camera's.
  const auto on_floor = [&](float angle_rad, float share) -> Vec3 {
    return ground_m + Eigen::AngleAxisf(angle_rad, Vec3::UnitY()) * (share * to_camera_m);
  };
  const float side_m = 3.2f * to_camera_m.norm();
  const Block walls{.base_m = ground_m, .size_m = {side_m, 2.8f, side_m}, .color = {150, 146, 138}};
  const Block cupboard{.base_m = on_floor(2.8f, 1.25f), .size_m = {0.6f, 1.9f, 0.6f}, .color = {170, 130, 90}};
  const Block table{.base_m = on_floor(0.2f, 0.42f), .size_m = {0.35f, 0.6f, 0.35f}, .color = {40, 200, 60}};
  Mesh mesh;
  for (const Block& block : {walls, cupboard, table}) add_block(mesh, block);
  return mesh;
}

Mesh hold_board(const Rig& rig, int camera, const Vec3& middle_m, Random& random) {
  const Vec3 place_m =
      middle_m + Vec3{random.uniform(-0.25f, 0.25f), random.uniform(-0.4f, 0.6f), random.uniform(-0.25f, 0.25f)};
  const auto toward = [&](std::size_t c) {
    return (rig.cameras[c % rig.cameras.size()].world_from_depth.translation() - place_m).normalized();
  };
  // The board faces halfway between the two cameras, and is held a little askew.
  const Vec3 behind_m = place_m - toward(camera) - toward(camera + 1);
  const Vec3 up = Vec3::UnitY() + random.normal3(0.15f);
  return make_board(look_at(place_m, behind_m, up));
}

void make_kinect(Camera& camera, Random& random, bool full_hd) {
  // Devices differ a little. The offsets of the principal point (x and y) and of the focal length (z).
  constexpr float kSpreadPx = 3;
  const Vec3 depth_offset_px = random.normal3(kSpreadPx);
  const Vec3 color_offset_px = random.normal3(kSpreadPx);
  camera.depth = {.width = 640,
                  .height = 576,
                  .fx = 504 + depth_offset_px.z(),
                  .fy = 504 + depth_offset_px.z(),
                  .cx = 320 + depth_offset_px.x(),
                  .cy = 300 + depth_offset_px.y(),
                  .distortion = {.k1 = 0.55f,
                                 .k2 = -0.02f,
                                 .p1 = 2e-5f,
                                 .p2 = -7e-5f,
                                 .k3 = -0.003f,
                                 .k4 = 0.89f,
                                 .k5 = 0.086f,
                                 .k6 = -0.014f}};
  const float scale = full_hd ? 1.5f : 1;
  camera.color = Lens{.width = round_int(scale * 1280),
                      .height = round_int(scale * 720),
                      .fx = scale * 610 + color_offset_px.z(),
                      .fy = scale * 610 + color_offset_px.z(),
                      .cx = scale * 640 + color_offset_px.x(),
                      .cy = scale * 365 + color_offset_px.y(),
                      .distortion = {.k1 = 0.08f, .k2 = -0.06f, .p1 = 3e-4f, .p2 = -2e-4f, .k3 = 0.02f}};
  camera.color_from_depth = Eigen::Translation3f(-0.032f, -0.002f, 0.004f) * Eigen::AngleAxisf(-0.03f, Vec3::UnitX());
  camera.serial = fmt::format("{:012}", random.below(1000000000));
}

}  // namespace vrecon
