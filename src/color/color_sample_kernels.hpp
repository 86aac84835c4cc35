#pragma once

#include "color/color_samples.hpp"
#include "core/pixels.hpp"
#include "core/team.hpp"
#include "depth/depth_filter.hpp"

/// The steps of sample_photos for one photo. They project the vertices, draw them into a coarse depth buffer to find
/// what is hidden and where the edges are, and then read the colours.
namespace vrecon {

/// What a camera's depth and mask say about a vertex. All but `behind_furniture` are as in ColorSample.
struct DepthCues {
  float psdf_m = 0;
  std::int8_t evidence = 0;
  bool behind_furniture = false;
  Vec2 shift_m = Vec2::Zero();
};

/// Projects a vertex into a camera's photo, and looks it up in the same camera's depth map.
struct LookUpDepth {
  float far_side_cosine = 0;
  Viewpoint photo_viewpoint;
  Crop crop;
  ImageView<const float> depth_m;
  ImageView<const std::uint8_t> mask, hidden;
  ImageView<const Vec3> warp_m;  ///< With the next two: the map's ViewWarp and median depth.
  float warp_origin_px = 0, median_m = 0;
  const Vec3* vertices_m = nullptr;
  const Vec3* normals = nullptr;

  /// Receives each vertex's pixel in the photo and its depth, which is NaN outside the photo and on the far side.
  Vec3* projected = nullptr;
  DepthCues* cues = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    cues[i] = {};
    const Vec3 offset_m = vertices_m[i] - photo_viewpoint.center_m;
    const float away_m = normals[i].dot(offset_m);
    if (away_m > 0 && square(away_m) > square(far_side_cosine) * offset_m.squaredNorm()) {
      projected[i] = {0, 0, NAN};
      return;
    }

    const Vec3 in_map = crop.locate(vertices_m[i]);
    Vec3 shift_m = Vec3::Zero();
    if (warp_m.width > 0) {
      const Vec3 at_median_m = warp_at(warp_m, in_map.x() - warp_origin_px, in_map.y() - warp_origin_px);
      shift_m = crop.viewpoint.rotation.topRows<2>().transpose() * (in_map.z() / median_m * at_median_m.head<2>());
    }
    projected[i] = photo_viewpoint.project(vertices_m[i] - shift_m);
    if (projected[i].z() == 0) projected[i].z() = NAN;

    if (in_map.z() == 0) return;
    const int x = nearest_px(in_map.x()), y = nearest_px(in_map.y());
    const bool measured = depth_m(x, y) > 0;
    const int evidence_without_depth = mask(x, y) != 0 ? 0 : -1;
    cues[i] = {.psdf_m = measured ? depth_m(x, y) - in_map.z() : 0,
               .evidence = std::int8_t(measured ? 1 : evidence_without_depth),
               .behind_furniture = hidden.contains(x, y) && hidden(x, y) != 0,
               .shift_m = photo_viewpoint.rotation.topRows<2>() * shift_m};
  }
};

/// Finds the lowest and the highest corner of the box around the points that are not NaN.
struct BoundPoints {
  const Vec3* points = nullptr;
  int count = 0;
  Eigen::Matrix<float, 3, 2>* corners = nullptr;

  template <class Team>
  VRECON_HOST_DEVICE void operator()(const Team& team) const {
    const Eigen::Matrix<float, 3, 2> found = team_bounds(team, count, points);
    if (team.leads()) *corners = found;
  }
};

/// Averages a square of `factor` pixels a side into pixel (left + x, top + y) of a smaller photo.
struct ShrinkPhoto {
  ImageView<const Rgb> photo;
  ImageView<Rgb> small;
  int factor = 1, left = 0, top = 0;

  VRECON_HOST_DEVICE void operator()(int x, int y) const {
    Vec3 sum = Vec3::Zero();
    for (int dy = 0; dy < factor; ++dy) {
      for (int dx = 0; dx < factor; ++dx) sum += to_vec(photo(factor * (left + x) + dx, factor * (top + y) + dy));
    }
    small(left + x, top + y) = to_rgb(sum / float(factor * factor));
  }
};

/// A coarse depth buffer of the mesh. Pixel p of the photo falls in its cell (p - first_px) * cells_per_px.
struct DepthBuffer {
  ImageView<int> nearest_um;  ///< Depths are whole micrometres, so that threads can lower them atomically.
  ImageView<float> to_edge;   ///< 0 on edges at first; find_nearest_seeds turns it into SeedOffsets.
  Vec2 first_px = Vec2::Zero();
  float cells_per_px = 0;
  float cell_m = 0;  ///< A cell's width at the mesh's middle depth.
};

/// Draws each of a share of the vertices into the four cells around it, and marks those outside the mask as edges.
struct SplatVertices {
  DepthBuffer buffer;
  const Vec3* projected = nullptr;
  const DepthCues* cues = nullptr;
  int count = 0;

  template <class Team>
  VRECON_HOST_DEVICE void operator()(const Team& team) const {
    constexpr float kMaxDepthM = 1000;  // Its micrometres fit in an int.
    team.each(count, [&](int v) {
      if (!(projected[v].z() > 0)) return;
      const Vec2 cell = (projected[v].head<2>() - buffer.first_px) * buffer.cells_per_px;
      const int depth_um = int(1e6f * clamp(projected[v].z(), 0, kMaxDepthM));
      for (int corner = 0; corner < 4; ++corner)
        team.lower(buffer.nearest_um(int(cell.x()) + corner % 2, int(cell.y()) + corner / 2), depth_um);
      if (cues[v].evidence < 0) buffer.to_edge(nearest_px(cell.x()), nearest_px(cell.y())) = 0;
    });
  }
};

/// Marks a cell as an edge if the depth jumps between it and a neighbour.
struct MarkSteps {
  DepthBuffer buffer;

  VRECON_HOST_DEVICE void operator()(int x, int y) const {
    constexpr float kStepM = 0.02f, kStepCells = 4;  // A jump is more than their sum, which a mere slope seldom is.
    const float step_um = 1e6f * (kStepM + kStepCells * buffer.cell_m);
    const auto jumps_to = [&](int u, int v) {
      return buffer.nearest_um.contains(u, v) &&
             fabsf(float(buffer.nearest_um(x, y) - buffer.nearest_um(u, v))) > step_um;
    };
    if (jumps_to(x - 1, y) || jumps_to(x + 1, y) || jumps_to(x, y - 1) || jumps_to(x, y + 1)) buffer.to_edge(x, y) = 0;
  }
};

struct LookUpColors {
  ColoringOptions options;
  DepthBuffer buffer;
  const Vec3* projected = nullptr;
  const DepthCues* cues = nullptr;
  Viewpoint viewpoint;
  ImageView<const Rgb> photo;
  const Vec3* vertices_m = nullptr;
  const Vec3* normals = nullptr;
  ColorSample* samples = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const Vec3 at = projected[i];
    if (!(at.z() > 0) || cues[i].behind_furniture) {
      samples[i] = {};
      return;
    }
    const Vec3 offset_m = vertices_m[i] - viewpoint.center_m, sight = offset_m * (1 / offset_m.norm());
    const float facing = -normals[i].dot(sight);
    const Vec3 soft = soft_color(at, normals[i] + facing * sight);
    const int column = nearest_px((at.x() - buffer.first_px.x()) * buffer.cells_per_px);
    const int row = nearest_px((at.y() - buffer.first_px.y()) * buffer.cells_per_px);
    const float hidden_m = at.z() - 1e-6f * float(buffer.nearest_um(column, row));
    const float edge_m = SeedOffset(buffer.to_edge(column, row)).distance_px() * buffer.cell_m;
    const float weight = blend_weight(facing, hidden_m, edge_m);
    samples[i] = {.sharp = bilinear(photo, at.x(), at.y()),
                  .soft = soft,
                  .facing = facing,
                  .hidden_m = hidden_m,
                  .edge_m = edge_m,
                  .psdf_m = cues[i].psdf_m,
                  .shift_m = cues[i].shift_m,
                  .weight = facing < options.min_blend_cosine || cues[i].evidence < 0 ? 0 : weight,
                  .evidence = cues[i].evidence,
                  .in_photo = true};
  }

 private:
  /// Returns the mean of four pixels around the projected vertex `at`. `sideways` is the part of the vertex's normal
  /// that lies across the line of sight. The patch moves against it, so that it does not take in the background.
  VRECON_HOST_DEVICE Vec3 soft_color(const Vec3& at, const Vec3& sideways) const {
    constexpr float kHalfWidthM = 0.004f;
    constexpr float kMaxShiftM = 0.014f;  // The patch moves this far on the outline itself.
    const float px_per_m = viewpoint.lens.fx / at.z(), half_width_px = kHalfWidthM * px_per_m;
    const Vec2 outward = viewpoint.rotation.topRows<2>() * sideways;
    const Vec2 center = at.head<2>() - kMaxShiftM * px_per_m * square(outward.squaredNorm()) * outward;
    Vec3i sum = Vec3i::Zero();
    VRECON_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const float u = clamp(center.x() + (corner % 2 == 0 ? -half_width_px : half_width_px), 0, float(photo.width) - 1);
      const float v =
          clamp(center.y() + (corner / 2 == 0 ? -half_width_px : half_width_px), 0, float(photo.height) - 1);
      const Rgb& pixel = photo(nearest_px(u), nearest_px(v));
      sum += Vec3i(pixel[0], pixel[1], pixel[2]);
    }
    return 0.25f * sum.cast<float>();
  }

  /// Prefers samples that are visible, face the camera, and lie away from edges.
  VRECON_HOST_DEVICE float blend_weight(float facing, float hidden_m, float edge_m) const {
    constexpr float kOnEdge = 0.05f;
    const float visibility = clamp(2 - hidden_m * facing * (1 / options.visible_m), 0, 1);
    return visibility * square(facing * clamp(edge_m * options.edge_rise_per_m + kOnEdge, 0, 1));
  }
};

}  // namespace vrecon
