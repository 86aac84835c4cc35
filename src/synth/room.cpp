#include "synth/room.hpp"

#include <vrecon/core/error.hpp>

#include "io/board/board.hpp"

namespace vrecon {
namespace {

void add_quad(Mesh& mesh, const Vec3& corner_m, const Vec3& across_m, const Vec3& along_m, const Rgb& color) {
  const int first = int(mesh.vertices.size());
  mesh.vertices.insert(mesh.vertices.end(),
                       {corner_m, corner_m + across_m, corner_m + across_m + along_m, corner_m + along_m});
  mesh.colors.resize(mesh.vertices.size(), color);
  mesh.faces.insert(mesh.faces.end(), {{first, first + 1, first + 2}, {first, first + 2, first + 3}});
}

void add_box(Mesh& mesh, const Vec3& base_m, const Vec3& size_m, const Rgb& color) {
  const Vec3 low_m = base_m - Vec3(size_m.x(), 0, size_m.z()) / 2;
  const Eigen::Matrix3f sides_m = size_m.asDiagonal();
  for (int i = 0; i < 6; ++i)
    add_quad(mesh, low_m + float(i % 2) * sides_m.col(i / 2), sides_m.col((i / 2 + 1) % 3),
             sides_m.col((i / 2 + 2) % 3), color);
}

}  // namespace

Mesh make_room(const Vec3& ground_m, const Rig& rig) {
  Vec3 outward_m = rig.cameras[0].world_from_depth.translation() - ground_m;
  outward_m.y() = 0;
  const float side_m = 3.2f * outward_m.norm();
  Mesh mesh;
  add_box(mesh, ground_m, {side_m, 2.8f, side_m}, {150, 146, 138});
  add_box(mesh, ground_m + Eigen::AngleAxisf(2.8f, Vec3::UnitY()) * (1.25f * outward_m), {0.6f, 1.9f, 0.6f},
          {170, 130, 90});
  add_box(mesh, ground_m + Eigen::AngleAxisf(0.2f, Vec3::UnitY()) * (0.42f * outward_m), {0.35f, 0.6f, 0.35f},
          {40, 200, 60});
  return mesh;
}

Mesh hold_board(const Rig& rig, int camera, const Vec3& middle_m, Random& random) {
  constexpr int kSquarePx = 8;
  constexpr float kPixelM = 0.118f / kSquarePx;
  const Vec3 place_m =
      middle_m + Vec3{random.uniform(-0.25f, 0.25f), random.uniform(-0.4f, 0.6f), random.uniform(-0.25f, 0.25f)};
  const auto toward = [&](std::size_t c) {
    return (rig.cameras[c % rig.cameras.size()].world_from_depth.translation() - place_m).normalized();
  };
  const Pose pose =
      look_at(place_m, place_m - toward(camera) - toward(camera + 1), Vec3::UnitY() + random.normal3(0.15f));
  const Image<std::uint8_t> picture = draw_board(10 * kSquarePx);
  const Vec3 right_m = kPixelM * pose.linear().col(0), down_m = kPixelM * pose.linear().col(1);
  const int columns = picture.width / 10, rows = picture.height / 10;
  const Vec3 corner_m = place_m - right_m * float(columns) / 2 - down_m * float(rows) / 2;
  Mesh mesh;
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < columns; ++x) {
      const std::uint8_t level = picture(10 * x + 5, 10 * y + 5) == 0 ? 30 : 225;
      add_quad(mesh, corner_m + float(x) * right_m + float(y) * down_m, right_m, down_m, {level, level, level});
    }
  }
  add_quad(mesh, corner_m + 0.005f * pose.linear().col(2), float(columns) * right_m, float(rows) * down_m,
           {200, 190, 170});
  return mesh;
}

void make_kinect(Camera& camera, Random& random) {
  const Vec3 depth_px = random.normal3(3), color_px = random.normal3(3);
  camera.depth = {640,
                  576,
                  504 + depth_px.z(),
                  504 + depth_px.z(),
                  320 + depth_px.x(),
                  300 + depth_px.y(),
                  {0.55f, -0.02f, 2e-5f, -7e-5f, -0.003f, 0.89f, 0.086f, -0.014f}};
  camera.color = {1280,
                  720,
                  610 + color_px.z(),
                  610 + color_px.z(),
                  640 + color_px.x(),
                  365 + color_px.y(),
                  {0.08f, -0.06f, 3e-4f, -2e-4f, 0.02f}};
  camera.color_from_depth = Eigen::Translation3f(-0.032f, -0.002f, 0.004f) * Eigen::AngleAxisf(-0.03f, Vec3::UnitX());
  camera.serial = fmt::format("{:012}", random.below(1000000000));
}

}  // namespace vrecon
