#include "support/scenes.hpp"

#include <algorithm>
#include <vrecon/geometry/field_sampling.hpp>
#include <vrecon/geometry/marching_cubes.hpp>

#include "core/disjoint_sets.hpp"
#include "geometry/half_edges.hpp"
#include "geometry/render.hpp"

namespace vrecon::test {

Shape doll() {
  return {
      {{0, -0.18f, 0}, {0, 0.05f, 0}, 0.1f}, ball({0, 0.2f, 0.02f}, 0.075f), {{0, 0.05f, 0}, {0.3f, 0, 0.08f}, 0.04f}};
}

float distance_m(const Shape& shape, const Vec3& point_m) {
  float least = kFar;
  for (const Capsule& part : shape) {
    const Vec3 axis = part.to_m - part.from_m, offset = point_m - part.from_m;
    const float along = clamp(offset.dot(axis) / (axis.squaredNorm() + 1e-12f), 0, 1);
    least = std::min(least, (offset - along * axis).norm() - part.radius_m);
  }
  return least;
}

Field field_of(const Shape& shape) {
  Field field;
  for (const Capsule& part : shape) {
    field.region_m.emplace_back(part.from_m.cwiseMin(part.to_m).array() - part.radius_m - 0.02f,
                                part.from_m.cwiseMax(part.to_m).array() + part.radius_m + 0.02f);
  }
  field.evaluate = [shape](std::span<const Vec3> points_m, std::span<float> distances_m) {
    std::ranges::transform(points_m, distances_m.begin(), [&](const Vec3& p) { return distance_m(shape, p); });
  };
  return field;
}

Vec3 paint_at(const Vec3& point_m) { return 120 + 60 * (12 * point_m.array()).sin(); }

Mesh mesh_of(const Shape& shape, float voxel_m) {
  VoxelGrid grid;
  sample_field(field_of(shape), voxel_m, grid);
  Mesh mesh = marching_cubes(grid);
  for (const Vec3& vertex : mesh.vertices) mesh.colors.push_back(to_rgb(paint_at(vertex)));
  return mesh;
}

Rig ring(int cameras) {
  Rig rig;
  for (int c = 0; c < cameras; ++c) {
    const float angle = 2 * kPi * float(c) / float(cameras);
    const Vec3 eye = 1.2f * Vec3(std::sin(angle), 0.1f, std::cos(angle));
    rig.cameras.push_back({.name = fmt::format("cam{}", c),
                           .depth_unit_m = 0.0001f,
                           .world_from_depth = look_at(eye, Vec3::Zero(), Vec3::UnitY()),
                           .depth = {240, 220, 270, 271, 121.3f, 107.9f}});
  }
  return rig;
}

FrameSet record(const Mesh& mesh, const Rig& rig, float noise_m, std::int64_t number, Vec3 (*paint)(const Vec3&)) {
  FrameSet frame{number, {}};
  Random random(7, std::uint32_t(number));
  for (const Camera& camera : rig.cameras) {
    View& view = frame.views.emplace_back();
    const Image<Fragment> seen = rasterize(mesh, camera.depth_viewpoint());
    view.depth = {seen.width, seen.height};
    view.mask = {seen.width, seen.height};
    for (std::size_t i = 0; i < seen.pixels.size(); ++i) {
      if (seen.pixels[i].face < 0) continue;
      view.mask.pixels[i] = 1;
      view.depth.pixels[i] = round_int((seen.pixels[i].depth_m + random.normal(noise_m)) / camera.depth_unit_m);
    }
    const Viewpoint viewpoint = camera.color_viewpoint();
    const Image<Fragment> shown = rasterize(mesh, viewpoint);
    view.color = {shown.width, shown.height, {255, 0, 255}};
    for (int y = 0; y < shown.height; ++y) {
      for (int x = 0; x < shown.width; ++x) {
        if (shown(x, y).face < 0) continue;
        view.color(x, y) = to_rgb(paint(viewpoint.unproject(float(x), float(y), shown(x, y).depth_m)));
      }
    }
  }
  return frame;
}

std::vector<DepthMap> prepare(const FrameSet& frame, const Rig& rig) {
  std::vector<DepthMap> maps;
  prepare_views(frame, rig, maps);
  return maps;
}

float mean_error_m(const Shape& shape, std::span<const Vec3> points_m) {
  double sum = 0;
  for (const Vec3& point : points_m) sum += std::abs(distance_m(shape, point));
  return float(sum / double(points_m.size()));
}

bool has_single_fans(const Mesh& mesh) {
  std::vector<std::vector<std::pair<int, int>>> rims(mesh.vertices.size());
  for (const Vec3i& face : mesh.faces) {
    for (int i = 0; i < 3; ++i) rims[face[i]].emplace_back(face[(i + 1) % 3], face[(i + 2) % 3]);
  }
  return std::ranges::all_of(rims, [](const std::vector<std::pair<int, int>>& rim) {
    std::size_t steps = 1;
    for (int at = rim.at(0).second; at != rim[0].first && steps <= rim.size(); ++steps) {
      at = std::ranges::find(rim, at, &std::pair<int, int>::first)->second;
    }
    return steps == rim.size();
  });
}

int count_parts(const Mesh& mesh) {
  DisjointSets parts = connected_parts(mesh);
  int count = 0;
  for (int v = 0; v < std::ssize(mesh.vertices); ++v) count += int(parts.find(v) == v);
  return count;
}

Path shared_file(const std::string& name) {
  Path path = Path(VRECON_SHARED_FOLDER) / name;
  if (!exists(path)) SKIP("the shared data is absent: " << name);
  return path;
}

TemporaryFolder::TemporaryFolder()
    : path(std::filesystem::temp_directory_path() / fmt::format("vrecon test é {:08x}", std::random_device()())) {
  std::filesystem::create_directories(path);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

}  // namespace vrecon::test
