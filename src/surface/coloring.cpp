#include <algorithm>
#include <vrecon/core/parallel.hpp>
#include <vrecon/sensor/depth_filter.hpp>
#include <vrecon/surface/coloring.hpp>

namespace vrecon {
namespace {

using Sums = std::vector<Eigen::Vector4f>;

constexpr float kMostCells = 1024;  // Along a side of the depth buffer.
constexpr float kSeenWeight = 0.01f;

/// Fills the kernel's depth buffer, by splatting the vertices.
void draw_depths(AddPhoto& kernel, std::span<const Vec3> seen, float spacing_m, Image<float>& nearest_m) {
  Box box;
  for (const Vec3& at : seen) {
    if (at.z() > 0) box.extend(at);
  }
  if (box.isEmpty()) box.extend(Vec3::Ones());
  // A cell is no smaller than the gaps between the nearest vertices.
  kernel.scale = std::min(box.min().z() / (kernel.viewpoint.lens.fx * spacing_m),
                          kMostCells / (1 + box.sizes().head<2>().maxCoeff()));
  kernel.cell_m = box.center().z() / (kernel.viewpoint.lens.fx * kernel.scale);
  kernel.first_px = box.min().head<2>().array() - 2 / kernel.scale;
  const Vec3i size = floor_int(Vec3(box.sizes() * kernel.scale)).array() + 6;
  nearest_m = {(size.x() / kFilterMargin + 1) * kFilterMargin, size.y(), kFar};
  for (const Vec3& at : seen) {
    if (at.z() == 0) continue;
    const Vec2 cell = (at.head<2>() - kernel.first_px) * kernel.scale;
    for (int corner = 0; corner < 4; ++corner) {
      float& nearest = nearest_m(int(cell.x()) + corner % 2, int(cell.y()) + corner / 2);
      nearest = std::min(nearest, at.z());
    }
  }
  kernel.nearest_m = nearest_m.view();
}

Image<float> distrust_steps(const Image<float>& nearest_m, float cell_m) {
  constexpr float kReachM = 0.02f;
  const float step_m = 0.02f + 4 * cell_m;
  Image<float> trust(nearest_m.width, nearest_m.height, kFar);
  for (int y = 1; y < trust.height; ++y) {
    for (int x = 1; x < trust.width; ++x) {
      if (std::abs(nearest_m(x, y) - nearest_m(x - 1, y)) > step_m) trust(x, y) = trust(x - 1, y) = 0;
      if (std::abs(nearest_m(x, y) - nearest_m(x, y - 1)) > step_m) trust(x, y) = trust(x, y - 1) = 0;
    }
  }
  find_nearest_seeds(trust);
  for (float& value : trust.pixels) {
    value = square(std::min(1.0f, (SeedOffset(value).distance_px() + 0.4f) * cell_m / kReachM));
  }
  return trust;
}

/// Gives the unseen vertices the colours around them, ring by ring, and lets the barely seen ones lean on theirs.
std::vector<Vec3> spread(const Sums& sums, const Adjacency& adjacency) {
  enum State : std::uint8_t { kBlank, kQueued, kColored };
  std::vector<Vec3> colors(sums.size(), Vec3::Constant(128));
  std::vector<State> states(sums.size(), kBlank);
  std::vector<int> unsure, queue;
  for (int v = 0; v < std::ssize(sums); ++v) {
    if (sums[v].w() < 4 * kSeenWeight) unsure.push_back(v);
    if (sums[v].w() < kSeenWeight) continue;
    colors[v] = sums[v].head<3>() / sums[v].w();
    states[v] = kColored;
  }
  for (const int v : unsure) {
    if (states[v] != kBlank || std::ranges::none_of(adjacency.of(v), [&](int n) { return states[n] == kColored; }))
      continue;
    states[v] = kQueued;
    queue.push_back(v);
  }
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const int v = queue[next];
    Eigen::Vector4f around = Eigen::Vector4f::Zero();
    for (const int n : adjacency.of(v)) {
      if (states[n] == kColored) around += colors[n].homogeneous();
      if (states[n] != kBlank) continue;
      states[n] = kQueued;
      queue.push_back(n);
    }
    if (around.w() == 0) continue;  // Only on the rim of an open mesh.
    colors[v] = around.hnormalized();
    states[v] = kColored;
  }
  for (int pass = 0; pass < 4; ++pass) {
    for (const int v : unsure) {
      Eigen::Vector4f around = sums[v] / kSeenWeight + 0.1f * colors[v].homogeneous().eval();
      for (const int n : adjacency.of(v)) around += colors[n].homogeneous();
      colors[v] = around.hnormalized();
    }
  }
  return colors;
}

}  // namespace

void color_vertices(Mesh& mesh, const Adjacency& adjacency, const Rig& rig, std::span<const Image<Rgb>> photos,
                    float spacing_m) {
  mesh.colors.clear();
  if (std::ranges::all_of(photos, &Image<Rgb>::empty)) return;
  const std::int64_t count = std::ssize(mesh.vertices);
  const std::vector<Vec3> normals = vertex_normals(mesh);
  Sums sums(count, Eigen::Vector4f::Zero());
  std::vector<Vec3> seen(count);
  for (std::size_t c = 0; c < photos.size(); ++c) {
    if (photos[c].empty()) continue;
    AddPhoto kernel{rig.cameras[c].color_viewpoint(), photos[c].view(), mesh.vertices.data(), normals.data(),
                    seen.data()};
    parallel_for(count, [&](std::int64_t v) { seen[v] = kernel.viewpoint.project(mesh.vertices[v]); });
    Image<float> nearest_m;
    draw_depths(kernel, seen, spacing_m, nearest_m);
    const Image<float> trust = distrust_steps(nearest_m, kernel.cell_m);
    kernel.trust = trust.view();
    kernel.sums = sums.data();
    parallel_for(count, kernel);
  }
  mesh.colors.resize(count);
  std::ranges::transform(spread(sums, adjacency), mesh.colors.begin(), to_rgb);
}

}  // namespace vrecon
