#include "color/color_sample_kernels.hpp"
#include "core/launch.hpp"
#include "core/stream.hpp"
#include "depth/depth_filter.hpp"

namespace vrecon {
namespace {

/// Returns the factor that makes a photo's pixels nearly as large as the gaps between vertices, so that fine patterns
/// do not alias.
int shrink_factor(const Lens& lens, float depth_m, float spacing_m) {
  constexpr float kPixelInSpacings = 0.9f;
  return int(clamp(kPixelInSpacings * spacing_m * lens.fx / depth_m, 1, float(std::min(lens.width, lens.height))));
}

/// Averages a photo down by `factor`. Only the pixels of the result that lie in `wanted_px` are filled in.
DeviceImage<Rgb> shrink(Device device, ImageView<const Rgb> photo, int factor, const Box& wanted_px) {
  DeviceImage<Rgb> small(device, photo.width / factor, photo.height / factor);
  const Vec3i first = floor_int(wanted_px.min()).cwiseMax(0);
  const Vec3i size = floor_int(wanted_px.max()).cwiseMin(Vec3i(small.width - 1, small.height - 1, 0)) - first;
  launch(device, size.x() + 1, size.y() + 1,
         ShrinkPhoto{.photo = photo, .small = small.span(), .factor = factor, .left = first.x(), .top = first.y()});
  return small;
}

using BoxCorners = Eigen::Matrix<float, 3, 2>;

/// Returns a box around each share of the points, without those that are NaN.
Buffer<BoxCorners> bound_shares(const Buffer<Vec3>& points) {
  std::vector<BoundPoints> tasks = share_among_teams(points.device(), int(points.size()), [&](int first, int count) {
    return BoundPoints{.points = points.data() + first, .count = count};
  });
  Buffer<BoxCorners> corners(points.device(), std::ssize(tasks));
  for (std::size_t t = 0; t < tasks.size(); ++t) tasks[t].corners = corners.data() + t;
  launch_teams(points.device(), tasks);
  return corners;
}

/// Owns the images that its `view` points to.
struct DrawnDepthBuffer {
  DeviceImage<int> nearest_um;
  DeviceImage<float> to_edge;
  DepthBuffer view;
};

/// Draws projected vertices, which `box` bounds, into a depth buffer, and finds the nearest edge from each of its
/// cells.
DrawnDepthBuffer draw_depth_buffer(const Buffer<Vec3>& projected, const Buffer<DepthCues>& cues, const Box& box,
                                   const Lens& lens, float spacing_m) {
  constexpr float kMaxCellsAcross = 1024;
  constexpr int kMarginCells = 2;
  const Device device = projected.device();

  // A cell is no smaller than the gaps between the nearest vertices, so that those leave no holes.
  const float cells_per_px =
      std::min(box.min().z() / (lens.fx * spacing_m), kMaxCellsAcross / (1 + box.sizes().head<2>().maxCoeff()));
  const Vec3i size = floor_int(Vec3(box.sizes() * cells_per_px)).array() + 2 * (kMarginCells + 1);
  const int width = (size.x() / kFilterMargin + 1) * kFilterMargin;
  DrawnDepthBuffer buffer{.nearest_um = {device, width, size.y(), std::numeric_limits<int>::max()},
                          .to_edge = {device, width, size.y(), kFar}};
  buffer.view = {.nearest_um = buffer.nearest_um.span(),
                 .to_edge = buffer.to_edge.span(),
                 .first_px = box.min().head<2>().array() - kMarginCells / cells_per_px,
                 .cells_per_px = cells_per_px,
                 .cell_m = box.center().z() / (lens.fx * cells_per_px)};

  launch_teams(
      device, share_among_teams(device, int(projected.size()), [&](int first, int count) {
        return SplatVertices{
            .buffer = buffer.view, .projected = projected.data() + first, .cues = cues.data() + first, .count = count};
      }));
  launch(device, width, size.y(), MarkSteps{buffer.view});
  find_nearest_seeds(buffer.to_edge);
  return buffer;
}

/// A mesh's vertices, projected into one camera's photo.
struct Projection {
  const Image<Rgb>* photo;
  int factor;           ///< The photo is to be shrunk by this.
  Viewpoint viewpoint;  ///< Its lens is that of the shrunk photo.
  Buffer<Vec3> projected;
  Buffer<DepthCues> cues;
  Buffer<BoxCorners> bounds = bound_shares(projected);
  Fetch<BoxCorners> fetched_bounds{bounds};
};

Projection project_vertices(const Camera& camera, const DepthMap& map, const Image<Rgb>& photo, const DeviceMesh& mesh,
                            const Buffer<Vec3>& normals, float spacing_m, const ColoringOptions& options) {
  const Device device = mesh.device();
  const std::int64_t count = mesh.vertices.size();
  Viewpoint viewpoint = camera.color_viewpoint();
  const int factor = shrink_factor(viewpoint.lens, map.median_m, spacing_m);
  viewpoint.lens = viewpoint.lens.binned(factor);

  Buffer<Vec3> projected(device, count);
  Buffer<DepthCues> cues(device, count);
  launch(device, count,
         LookUpDepth{.far_side_cosine = options.far_side_cosine,
                     .photo_viewpoint = viewpoint,
                     .crop = map.crop,
                     .depth_m = map.depth_m.view(),
                     .mask = map.mask.view(),
                     .hidden = map.hidden.view(),
                     .warp_m = map.warp.shifts_m.view(),
                     .warp_origin_px = map.warp.origin_px,
                     .median_m = map.median_m,
                     .vertices_m = mesh.vertices.data(),
                     .normals = normals.data(),
                     .projected = projected.data(),
                     .cues = cues.data()});
  return {&photo, factor, viewpoint, std::move(projected), std::move(cues)};
}

Buffer<ColorSample> sample_photo(const Projection& projection, const DeviceMesh& mesh, const Buffer<Vec3>& normals,
                                 float spacing_m, const ColoringOptions& options) {
  const auto& [image, factor, viewpoint, projected, cues, bounds, fetched_bounds] = projection;
  const Device device = mesh.device();
  const std::int64_t count = mesh.vertices.size();
  Box box;
  for (const BoxCorners& corners : fetched_bounds.values()) box.extend(Box(corners.col(0), corners.col(1)));
  if (box.isEmpty()) return {device, count, {}};
  const DrawnDepthBuffer buffer = draw_depth_buffer(projected, cues, box, viewpoint.lens, spacing_m);

  const DeviceImageRef photo(device, *image);
  DeviceImage<Rgb> small;
  if (factor > 1) {
    constexpr float kMarginPx = 2, kMarginM = 0.02f;  // Room for interpolation and for the soft patch.
    const float margin_px = kMarginPx + kMarginM * viewpoint.lens.fx / box.min().z();
    small = shrink(device, photo.view(), factor, {box.min().array() - margin_px, box.max().array() + margin_px});
  }
  Buffer<ColorSample> samples(device, count);
  launch(device, count,
         LookUpColors{.options = options,
                      .buffer = buffer.view,
                      .projected = projected.data(),
                      .cues = cues.data(),
                      .viewpoint = viewpoint,
                      .photo = factor > 1 ? small.view() : photo.view(),
                      .vertices_m = mesh.vertices.data(),
                      .normals = normals.data(),
                      .samples = samples.data()});
  return samples;
}

}  // namespace

ColorSamples sample_photos(const DeviceMesh& mesh, const DeviceAdjacency& adjacency, float spacing_m, const Rig& rig,
                           std::span<const DepthMap> maps, std::span<const Image<Rgb>> photos,
                           const ColoringOptions& options) {
  const Buffer<Vec3> normals = vertex_normals(mesh, adjacency);
  // All photos are projected into before any is sampled, so that a GPU is waited for only once.
  std::vector<Projection> projections;
  projections.reserve(maps.size());
  for (const DepthMap& map : maps) {
    if (const Image<Rgb>& photo = photos[map.camera]; !photo.empty())
      projections.push_back(project_vertices(rig.cameras[map.camera], map, photo, mesh, normals, spacing_m, options));
  }
  ColorSamples samples;
  for (const Projection& projection : projections)
    samples.push_back(sample_photo(projection, mesh, normals, spacing_m, options));
  return samples;
}

}  // namespace vrecon
