#include <ranges>
#include <vrecon/core/parallel.hpp>

#include "core/statistics.hpp"
#include "specular/refinement/surface_fit.hpp"

namespace vrecon::specular {
namespace {

constexpr int kNoVertex = -1;

struct ContourMatch {
  VertexConstraint constraint;  ///< Its target is how far inside the outline the vertex lies, in scene units.
  bool outermost = false;       ///< Whether no neighbouring stretch has a vertex that lies further out.
};

/// Assigns each vertex near the contour to the grid cell that holds its nearest outline point, and keeps the outermost
/// vertex of each cell.
Image<VertexConstraint> outermost_by_cell(const MaskedView& view, float margin_px, const Mesh& mesh,
                                          std::span<const Vec3> directions, float edge_length) {
  constexpr float kMaxViewCosine = 0.6f;  // A vertex that faces toward or away from the camera is not on the contour.
  constexpr float kMaxInsidePx = 8;       // Neither is one that lies deeper inside the mask than this.
  constexpr float kCellPerEdge = 0.6f;    // A cell's side is this share of the length of an edge in the photo.
  constexpr float kMinCellPx = 1.5f;

  const Viewpoint& viewpoint = view.viewpoint;
  const Lens& lens = viewpoint.lens;
  const float cell_px = std::max(kMinCellPx, kCellPerEdge * edge_length * lens.fx / viewpoint.center_m.norm());
  Image<VertexConstraint> cells(int(float(lens.width) / cell_px) + 1, int(float(lens.height) / cell_px) + 1,
                                VertexConstraint{.vertex = kNoVertex});
  for (int v = 0; v < std::ssize(mesh.vertices); ++v) {
    const Vec3 ray = mesh.vertices[v] - viewpoint.center_m;
    if (square(ray.dot(directions[v])) > square(kMaxViewCosine) * ray.squaredNorm()) continue;
    const Vec3 projected = viewpoint.project(mesh.vertices[v]);
    const float inside_px = view.distance_inside_mask(projected.x(), projected.y());
    if (projected.z() == 0 || inside_px - margin_px > kMaxInsidePx) continue;

    const Vec2 inward = view.inward_direction(projected.x(), projected.y());
    const Vec2 cell = (Vec2(projected.x(), projected.y()) - inside_px * inward) / cell_px;
    if (!cells.contains(floor_int(cell.x()), floor_int(cell.y()))) continue;
    VertexConstraint& best = cells(floor_int(cell.x()), floor_int(cell.y()));
    const float pixel_size = projected.z() / lens.fx;
    const float target = (inside_px - margin_px) * pixel_size;
    if (best.vertex == kNoVertex || target < best.target) {
      best = {.vertex = v,
              .target = target,
              .jacobian = -(viewpoint.rotation * directions[v]).head<2>().dot(inward),
              .margin_jacobian = pixel_size};
    }
  }
  return cells;
}

/// Returns whether none of the cells around this one holds a vertex that lies further out.
bool is_outermost(const Image<VertexConstraint>& cells, int x, int y) {
  for (int j = y - 1; j <= y + 1; ++j) {
    for (int i = x - 1; i <= x + 1; ++i) {
      if (!cells.contains(i, j) || cells(i, j).vertex == kNoVertex) continue;
      if (cells(i, j).target < cells(x, y).target) return false;
    }
  }
  return true;
}

/// Returns the match of each cell whose vertex can reach the outline by moving along its direction.
std::vector<ContourMatch> collect_matches(const Image<VertexConstraint>& cells) {
  constexpr float kMinJacobian = 0.5f;  // At least this share of a vertex's move must be toward the outline.
  std::vector<ContourMatch> matches;
  for (int y = 0; y < cells.height; ++y) {
    for (int x = 0; x < cells.width; ++x) {
      if (cells(x, y).vertex != kNoVertex && cells(x, y).jacobian > kMinJacobian) {
        matches.push_back({.constraint = cells(x, y), .outermost = is_outermost(cells, x, y)});
      }
    }
  }
  return matches;
}

/// Adds constraints that lift vertices out of the table, and that keep those on it which rest there.
void add_table_constraints(const Table& table, const Mesh& mesh, std::span<const Vec3> directions, float weight,
                           std::vector<VertexConstraint>& constraints) {
  constexpr float kMaxRestingHeight = 0.5f;
  constexpr float kMinRestingCosine = 0.8f;  // A vertex rests on the table only if it faces down this squarely.
  for (int v = 0; v < std::ssize(mesh.vertices); ++v) {
    const float height = table.height_of(mesh.vertices[v]);
    const float descent = -directions[v].dot(table.up());
    if (height < (descent > kMinRestingCosine ? kMaxRestingHeight : 0)) {
      constraints.push_back({.vertex = v, .target = height, .weight = weight, .jacobian = descent});
    }
  }
}

}  // namespace

std::vector<VertexConstraint> contour_constraints(const Views& views, const std::optional<Table>& table,
                                                  const Mesh& mesh, std::span<const Vec3> directions, float edge_length,
                                                  float max_noise) {
  constexpr float kMinNoise = 0.2f;        // No outline is trusted to less than this many scene units.
  constexpr float kOutlierDeviations = 2;  // The robust losses bend at a residual of this many times the noise.

  std::vector<std::vector<ContourMatch>> matches_by_view(views.of_object.size());
  quick_for(std::ssize(matches_by_view), [&](std::int64_t i) {
    matches_by_view[i] =
        collect_matches(outermost_by_cell(views.of_object[i], views.margin_px, mesh, directions, edge_length));
  });
  std::vector<float> residuals = {0};
  for (const ContourMatch& match : std::views::join(matches_by_view)) {
    if (match.outermost) residuals.push_back(match.constraint.target);
  }
  const float noise = std::max(kMinNoise, robust_deviation(residuals));
  const float full_weight = edge_length / square(std::min(noise, max_noise));

  std::vector<VertexConstraint> constraints;
  for (const ContourMatch& match : std::views::join(matches_by_view)) {
    // A vertex that is not the outermost is constrained only if it clearly sticks out of the mask.
    const float deviations_inside = match.constraint.target / noise;
    if (!match.outermost && deviations_inside > -kOutlierDeviations) continue;

    // A mask may be loose anywhere, so a contour that falls well short of it is let go, by a Cauchy loss. One that
    // sticks out is always drawn back, by a Charbonnier loss.
    const float excess = 1 + square(deviations_inside / kOutlierDeviations);
    VertexConstraint& constraint = constraints.emplace_back(match.constraint);
    constraint.weight = full_weight / (deviations_inside > 0 ? excess : std::sqrt(excess));
  }
  if (table) {
    add_table_constraints(*table, mesh, directions, edge_length / square(kMinNoise), constraints);
  }
  return constraints;
}

}  // namespace vrecon::specular
