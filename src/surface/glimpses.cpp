#include <algorithm>
#include <vrecon/core/parallel.hpp>
#include <vrecon/surface/glimpses.hpp>

namespace vrecon {
namespace {

constexpr float kMostCells = 1024;  // Along a side of the depth buffer.

/// Averages a photo down to pixels about as large as the gaps between vertices, so that fine patterns do not alias.
/// Only the pixels in `wanted_px` are filled in.
Image<Rgb> shrink(const Image<Rgb>& photo, int factor, const Box& wanted_px) {
  Image<Rgb> small(photo.width / factor, photo.height / factor);
  const Vec3i first = floor_int(wanted_px.min()).cwiseMax(0), last = floor_int(wanted_px.max());
  for (int y = first.y(); y <= std::min(last.y(), small.height - 1); ++y) {
    for (int x = first.x(); x <= std::min(last.x(), small.width - 1); ++x) {
      Vec3 sum = Vec3::Zero();
      for (int dy = 0; dy < factor; ++dy) {
        for (int dx = 0; dx < factor; ++dx) sum += to_vec(photo(factor * x + dx, factor * y + dy));
      }
      small(x, y) = to_rgb(sum / float(factor * factor));
    }
  }
  return small;
}

/// Splats the vertices into the kernel's depth buffer, and finds the distance to its steps and to the mask's outline.
void draw_buffers(LookUpColors& kernel, std::int64_t count, const Box& box, float spacing_m, Image<float>& nearest_m,
                  Image<float>& to_edge) {
  // A cell is no smaller than the gaps between the nearest vertices.
  kernel.scale = std::min(box.min().z() / (kernel.viewpoint.lens.fx * spacing_m),
                          kMostCells / (1 + box.sizes().head<2>().maxCoeff()));
  kernel.cell_m = box.center().z() / (kernel.viewpoint.lens.fx * kernel.scale);
  kernel.first_px = box.min().head<2>().array() - 2 / kernel.scale;
  const Vec3i size = floor_int(Vec3(box.sizes() * kernel.scale)).array() + 6;
  to_edge = nearest_m = {(size.x() / kFilterMargin + 1) * kFilterMargin, size.y(), kFar};
  for (std::int64_t v = 0; v < count; ++v) {
    const Vec3& at = kernel.seen[v];
    if (at.z() == 0) continue;
    const Vec2 cell = (at.head<2>() - kernel.first_px) * kernel.scale;
    for (int corner = 0; corner < 4; ++corner) {
      float& nearest = nearest_m(int(cell.x()) + corner % 2, int(cell.y()) + corner / 2);
      nearest = std::min(nearest, at.z());
    }
    if (kernel.glimpses[v].evidence < 0) to_edge(round_int(cell.x()), round_int(cell.y())) = 0;
  }
  const float step_m = 0.02f + 4 * kernel.cell_m;
  for (int y = 1; y < to_edge.height; ++y) {
    for (int x = 1; x < to_edge.width; ++x) {
      if (std::abs(nearest_m(x, y) - nearest_m(x - 1, y)) > step_m) to_edge(x, y) = to_edge(x - 1, y) = 0;
      if (std::abs(nearest_m(x, y) - nearest_m(x, y - 1)) > step_m) to_edge(x, y) = to_edge(x, y - 1) = 0;
    }
  }
  find_nearest_seeds(to_edge);
  kernel.nearest_m = nearest_m.view();
  kernel.to_edge = to_edge.view();
}

void look_through(const Camera& camera, const DepthMap& map, const Image<Rgb>& photo, const Mesh& mesh,
                  const std::vector<Vec3>& normals, float spacing_m, std::vector<Glimpse>& glimpses) {
  const std::int64_t count = std::ssize(mesh.vertices);
  std::vector<Vec3> seen(count);
  glimpses.resize(count);
  LookUpColors kernel{camera.color_viewpoint(), photo.view(), mesh.vertices.data(), normals.data(), seen.data()};
  kernel.glimpses = glimpses.data();
  Lens& lens = kernel.viewpoint.lens;
  const int factor = int(clamp(0.9f * spacing_m * lens.fx / map.median_m, 1, float(std::min(lens.width, lens.height))));
  lens = lens.binned(factor);

  const LookUpDepth depth{map.crop,          map.depth_m.view(),   map.mask.view(),
                          map.hidden.view(), mesh.vertices.data(), glimpses.data()};
  parallel_for(count, [&](std::int64_t v) {
    seen[v] = kernel.viewpoint.project(mesh.vertices[v]);
    glimpses[v] = {};
    if (seen[v].z() > 0) depth(v);
  });
  Box box;
  for (const Vec3& at : seen) {
    if (at.z() > 0) box.extend(at);
  }
  if (box.isEmpty()) return;
  Image<Rgb> small;
  if (factor > 1) {
    const float margin_px = 2 + 0.02f * lens.fx / box.min().z();
    small = shrink(photo, factor, {box.min().array() - margin_px, box.max().array() + margin_px});
    kernel.photo = small.view();
  }
  Image<float> nearest_m, to_edge;
  draw_buffers(kernel, count, box, spacing_m, nearest_m, to_edge);
  parallel_for(count, kernel);
}

}  // namespace

void take_glimpses(const Mesh& mesh, float spacing_m, const Rig& rig, std::span<const DepthMap> maps,
                   std::span<const Image<Rgb>> photos, Glimpses& glimpses) {
  const auto has_photo = [&](const DepthMap& map) { return !photos[map.camera].empty(); };
  glimpses.resize(std::ranges::count_if(maps, has_photo));
  if (glimpses.empty()) return;
  const std::vector<Vec3> normals = vertex_normals(mesh);
  auto next = glimpses.begin();
  for (const DepthMap& map : maps) {
    if (has_photo(map))
      look_through(rig.cameras[map.camera], map, photos[map.camera], mesh, normals, spacing_m, *next++);
  }
}

}  // namespace vrecon
