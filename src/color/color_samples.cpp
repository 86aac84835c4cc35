#include "color/color_sample_kernels.hpp"
#include "core/launch.hpp"
#include "depth/depth_filter.hpp"

namespace vrecon {
namespace {

constexpr float kMostCells = 1024;  // Along a side of the depth buffer.

/// To pixels about as large as the gaps between vertices, so that fine patterns do not alias. Only those in `wanted_px`
/// are filled in.
DeviceImage<Rgb> shrink(Device device, ImageView<const Rgb> photo, int factor, const Box& wanted_px) {
  DeviceImage<Rgb> small(device, photo.width / factor, photo.height / factor);
  const Vec3i first = floor_int(wanted_px.min()).cwiseMax(0);
  const Vec3i size = floor_int(wanted_px.max()).cwiseMin(Vec3i(small.width - 1, small.height - 1, 0)) - first;
  launch(device, size.x() + 1, size.y() + 1, ShrinkPhoto{photo, small.span(), factor, first.x(), first.y()});
  return small;
}

Box bounds(const Buffer<Vec3>& points) {
  Buffer<Eigen::Matrix<float, 3, 2>> corners(points.device(), 1);
  launch_teams<BoundPoints>(points.device(), {{points.data(), int(points.size()), corners.data()}});
  const Eigen::Matrix<float, 3, 2> found = corners.read(0);
  return {found.col(0), found.col(1)};
}

Buffer<ColorSample> look_through(const Camera& camera, const DepthMap& map, const Image<Rgb>& image,
                                 const DeviceMesh& mesh, const Buffer<Vec3>& normals, float spacing_m) {
  const Device device = mesh.device();
  const std::int64_t count = mesh.vertices.size();
  Viewpoint viewpoint = camera.color_viewpoint();
  Lens& lens = viewpoint.lens;
  const int factor = int(clamp(0.9f * spacing_m * lens.fx / map.median_m, 1, float(std::min(lens.width, lens.height))));
  lens = lens.binned(factor);

  Buffer<Vec3> seen(device, count);
  Buffer<DepthCues> cues(device, count);
  launch(device, count,
         LookUpDepth{viewpoint, map.crop, map.depth_m.view(), map.mask.view(), map.hidden.view(), mesh.vertices.data(),
                     seen.data(), cues.data()});
  const Box box = bounds(seen);
  if (box.isEmpty()) return {device, count, {}};

  // A cell is no smaller than the gaps between the nearest vertices.
  const float scale =
      std::min(box.min().z() / (lens.fx * spacing_m), kMostCells / (1 + box.sizes().head<2>().maxCoeff()));
  const Vec3i size = floor_int(Vec3(box.sizes() * scale)).array() + 6;
  DeviceImage<int> nearest_um(device, (size.x() / kFilterMargin + 1) * kFilterMargin, size.y(),
                              std::numeric_limits<int>::max());
  DeviceImage<float> to_edge(device, nearest_um.width, nearest_um.height, kFar);
  const DepthBuffer buffer{seen.data(),
                           cues.data(),
                           nearest_um.span(),
                           to_edge.span(),
                           box.min().head<2>().array() - 2 / scale,
                           scale,
                           box.center().z() / (lens.fx * scale)};
  launch_teams<SplatVertices>(device, {{buffer, int(count)}});
  launch(device, to_edge.width, to_edge.height, MarkSteps{buffer});
  find_nearest_seeds(to_edge);

  const DeviceImageRef photo(device, image);
  const float margin_px = 2 + 0.02f * lens.fx / box.min().z();
  DeviceImage<Rgb> small;
  if (factor > 1)
    small = shrink(device, photo.view(), factor, {box.min().array() - margin_px, box.max().array() + margin_px});
  Buffer<ColorSample> glimpses(device, count);
  launch(device, count,
         LookUpColors{buffer, viewpoint, factor > 1 ? small.view() : photo.view(), mesh.vertices.data(), normals.data(),
                      glimpses.data()});
  return glimpses;
}

}  // namespace

ColorSamples sample_photos(const DeviceMesh& mesh, const DeviceAdjacency& fans, float spacing_m, const Rig& rig,
                           std::span<const DepthMap> maps, std::span<const Image<Rgb>> photos) {
  std::vector<const DepthMap*> used;
  for (const DepthMap& map : maps) {
    if (!photos[map.camera].empty()) used.push_back(&map);
  }
  if (used.empty()) return {};
  const Buffer<Vec3> normals = vertex_normals(mesh, fans);
  ColorSamples glimpses;
  for (const DepthMap* map : used)
    glimpses.push_back(look_through(rig.cameras[map->camera], *map, photos[map->camera], mesh, normals, spacing_m));
  return glimpses;
}

}  // namespace vrecon
