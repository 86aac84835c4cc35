#pragma once

#include "color/color_samples.hpp"
#include "core/team.hpp"
#include "depth/depth_filter.hpp"

/// The steps of sample_photos, for one photo.
namespace vrecon {

/// What a camera's depth and mask say about a vertex.
struct DepthCues {
  float psdf_m = 0;
  std::int8_t evidence = 0;
  bool behind_furniture = false;
};

struct LookUpDepth {
  Viewpoint photo_viewpoint;
  Crop crop;
  ImageView<const float> depth_m;
  ImageView<const std::uint8_t> mask, hidden;
  const Vec3* vertices_m = nullptr;
  Vec3* seen = nullptr;  ///< Gets each vertex's pixel in the photo, and its depth; NaN outside the photo.
  DepthCues* cues = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    seen[i] = photo_viewpoint.project(vertices_m[i]);
    if (seen[i].z() == 0) seen[i].z() = NAN;
    const Vec3 at = crop.locate(vertices_m[i]);
    cues[i] = {};
    if (at.z() == 0) return;
    const int x = round_int(at.x()), y = round_int(at.y());
    const bool measured = depth_m(x, y) > 0;
    cues[i] = {measured ? depth_m(x, y) - at.z() : 0, std::int8_t(measured ? 1 : int(mask(x, y) != 0) - 1),
               hidden.contains(x, y) && hidden(x, y) != 0};
  }
};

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

/// Averages a photo down, from pixel (left, top) of the result on.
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

/// A coarse depth buffer of the mesh: pixel p of the photo is (p - first_px) * scale in it.
struct DepthBuffer {
  const Vec3* seen = nullptr;
  const DepthCues* cues = nullptr;
  ImageView<int> nearest_um;
  ImageView<float> to_edge;  ///< Seeds at first, and then packed SeedOffsets.
  Vec2 first_px = Vec2::Zero();
  float scale = 0, cell_m = 0;
};

/// Also seeds the mask's outline.
struct SplatVertices : DepthBuffer {
  int count = 0;

  template <class Team>
  VRECON_HOST_DEVICE void operator()(const Team& team) const {
    team.each(count, [&](int v) {
      if (!(seen[v].z() > 0)) return;
      const Vec2 cell = (seen[v].head<2>() - first_px) * scale;
      const int depth_um = int(1e6f * clamp(seen[v].z(), 0, 1000));
      for (int corner = 0; corner < 4; ++corner)
        team.lower(nearest_um(int(cell.x()) + corner % 2, int(cell.y()) + corner / 2), depth_um);
      if (cues[v].evidence < 0) to_edge(round_int(cell.x()), round_int(cell.y())) = 0;
    });
  }
};

struct MarkSteps : DepthBuffer {
  VRECON_HOST_DEVICE void operator()(int x, int y) const {
    const float step_um = 1e6f * (0.02f + 4 * cell_m);
    const auto steps = [&](int u, int v) {
      return nearest_um.contains(u, v) && fabsf(float(nearest_um(x, y) - nearest_um(u, v))) > step_um;
    };
    if (steps(x - 1, y) || steps(x + 1, y) || steps(x, y - 1) || steps(x, y + 1)) to_edge(x, y) = 0;
  }
};

struct LookUpColors : DepthBuffer {
  static constexpr float kFarSide =
      -0.3f;  ///< Beyond it a photo has no say, or a face would show on the back of a head.

  Viewpoint viewpoint;
  ImageView<const Rgb> photo;
  const Vec3* vertices_m = nullptr;
  const Vec3* normals = nullptr;
  ColorSample* glimpses = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const Vec3 at = seen[i], offset_m = vertices_m[i] - viewpoint.center_m, sight = offset_m * (1 / offset_m.norm());
    const float facing = -normals[i].dot(sight);
    if (!(at.z() > 0) || facing < kFarSide || cues[i].behind_furniture) {
      glimpses[i] = {};
      return;
    }
    const float px_per_m = viewpoint.lens.fx / at.z(), reach_px = 0.004f * px_per_m;
    const Vec2 outward = viewpoint.rotation.topRows<2>() * (normals[i] + facing * sight);
    const Vec2 center = at.head<2>() - 0.014f * px_per_m * square(outward.squaredNorm()) * outward;
    Vec3i soft = Vec3i::Zero();
    VRECON_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const float u = clamp(center.x() + (corner % 2 == 0 ? -reach_px : reach_px), 0, float(photo.width) - 1);
      const float v = clamp(center.y() + (corner / 2 == 0 ? -reach_px : reach_px), 0, float(photo.height) - 1);
      const Rgb& pixel = photo(round_int(u), round_int(v));
      soft += Vec3i(pixel[0], pixel[1], pixel[2]);
    }
    const int column = round_int((at.x() - first_px.x()) * scale), row = round_int((at.y() - first_px.y()) * scale);
    const float hidden_m = at.z() - 1e-6f * float(nearest_um(column, row));
    const float edge_m = SeedOffset(to_edge(column, row)).distance_px() * cell_m;
    const float weight =
        clamp(2 - hidden_m * facing * (1 / 0.007f), 0, 1) * square(facing * clamp(edge_m * 50 + 0.05f, 0, 1));
    glimpses[i] = {bilinear(photo, at.x(), at.y()),
                   0.25f * soft.cast<float>(),
                   facing,
                   hidden_m,
                   edge_m,
                   cues[i].psdf_m,
                   facing < 0.05f || cues[i].evidence < 0 ? 0 : weight,
                   cues[i].evidence,
                   true};
  }
};

}  // namespace vrecon
