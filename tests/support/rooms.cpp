#include "support/rooms.hpp"

namespace vrecon::test {

Mesh floor_mesh(float height_m, float reach_m) {
  constexpr int kTiles = 40, kSide = kTiles + 1;
  Mesh mesh;
  for (int i = 0; i < kSide * kSide; ++i) {
    const Eigen::Vector2i node(i % kSide, i / kSide);
    const Vec2 place_m = reach_m * (2 * node.cast<float>().array() / kTiles - 1);
    mesh.vertices.emplace_back(place_m.x(), height_m, place_m.y());
    if (node.maxCoeff() < kTiles)
      mesh.faces.insert(mesh.faces.end(), {{i, i + kSide, i + 1}, {i + 1, i + kSide, i + kSide + 1}});
  }
  mesh.colors.resize(mesh.vertices.size(), {150, 150, 150});
  return mesh;
}

Shape performer(float turn_rad) {
  Shape shape = doll();
  shape.insert(shape.end(), {{{0, -0.1f, 0}, {0.02f, kFloorM + 0.03f, 0}, 0.05f},
                             {{0.02f, kFloorM + 0.03f, 0}, {0.02f, kFloorM + 0.03f, 0.15f}, 0.03f},
                             ball({-0.22f, 0.15f, 0.1f}, 0.06f)});
  const Eigen::AngleAxisf turn(turn_rad, Vec3::UnitY());
  for (Capsule& part : shape) part = {turn * part.from_m, turn * part.to_m, part.radius_m};
  return shape;
}

Shape stool() { return {{{0.02f, kFloorM, 0.42f}, {0.02f, 0.08f, 0.42f}, 0.05f}}; }

Rig raised_ring(int cameras) {
  Rig rig = ring(cameras);
  for (Camera& camera : rig.cameras) {
    camera.world_from_depth =
        look_at(camera.world_from_depth.translation() + Vec3(0, 0.3f, 0), Vec3::Zero(), Vec3::UnitY());
  }
  return rig;
}

FrameSet record_room(const Shape& subject, const Rig& rig) {
  Mesh mesh = floor_mesh(kFloorM, 2);
  append(mesh, mesh_of(stool(), 0.01f));
  if (!subject.empty()) append(mesh, mesh_of(subject));
  FrameSet frame = record(mesh, rig, 0.001f);
  for (View& view : frame.views) view.mask = {}, view.color = {};
  return frame;
}

float pose_error_m(const Rig& found, const Rig& truth) {
  const Pose truth_from_found = truth.cameras[0].world_from_depth * found.cameras[0].world_from_depth.inverse();
  float worst_m = 0;
  for (std::size_t c = 0; c < truth.cameras.size(); ++c) {
    const Pose change =
        truth_from_found * found.cameras[c].world_from_depth * truth.cameras[c].world_from_depth.inverse();
    for (const Capsule& part : doll()) worst_m = std::max(worst_m, (change * part.to_m - part.to_m).norm());
  }
  return worst_m;
}

}  // namespace vrecon::test
