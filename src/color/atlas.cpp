#include "color/atlas.hpp"

#include <algorithm>

#include "color/chart_packing.hpp"
#include "geometry/face_weights.hpp"
#include "geometry/half_edges.hpp"

namespace vrecon {
namespace {

/// A face, flattened into a chart. Its corners run anticlockwise.
using Triangle = std::array<Vec2, 3>;

/// Returns whether a side of `a` has all of `b` beyond it, or on it.
bool separates(const Triangle& a, const Triangle& b) {
  constexpr float kSlack = 1e-3f;  // This share of a side's length lets triangles that share the side pass.
  for (int i = 0; i < 3; ++i) {
    const Vec2 side = a[(i + 1) % 3] - a[i];
    const float slack = kSlack * side.squaredNorm();
    if (std::ranges::all_of(b, [&](const Vec2& p) { return cross(side, p - a[i]) <= slack; })) return true;
  }
  return false;
}

/// Grows charts one at a time. A chart is an orthographic projection of its faces, and grows outward from a seed for as
/// long as they face its direction, overlap none that it has, and lie near the seed. All its faces have one weight.
/// Charts with a weight above 1 keep the first radius.
class ChartMaker {
 public:
  ChartMaker(const Mesh& mesh, Texture& texture, std::span<const float> weights, const BakingOptions& options)
      : options_(options),
        mesh_(mesh),
        texture_(texture),
        edges_(mesh),
        normals_(vertex_normals(mesh)),
        weights_(round_face_weights(mesh, weights)),
        area_(float(area_m2(mesh)) + 1e-30f),
        uv_of_(mesh.vertices.size(), -1) {
    texture.uvs.clear();
    texture.faces.assign(mesh.faces.size(), Vec3i::Constant(-1));
  }

  bool is_charted(int face) const { return texture_.faces[face][0] >= 0; }

  /// Grows a chart from a face. Its uvs are appended to the texture's, in the mesh's units but magnified by weight.
  Chart grow(int seed) {
    const Vec3i& corners = mesh_.faces[seed];
    direction_ = (normals_[corners[0]] + normals_[corners[1]] + normals_[corners[2]]).normalized();
    if (!faces_the_chart(seed)) direction_ = mesh_.area_vector(corners).normalized();
    if (direction_.isZero()) direction_ = Vec3::UnitZ();
    const Vec3 across = direction_.unitOrthogonal();
    plane_.row(0) = across;
    plane_.row(1) = direction_.cross(across);
    origin_ = mesh_.vertices[corners[0]];
    const float progress = weights_[seed] > 1 ? 0 : std::min(charted_area_ / area_, 1.0f);
    max_radius_ = std::sqrt(area_) * std::lerp(options_.first_chart_radius, options_.last_chart_radius, progress);
    first_uv_ = int(texture_.uvs.size());
    for (std::vector<Triangle>& cell : cells_) cell.clear();

    Chart faces = {seed};
    add(seed);
    for (std::size_t next = 0; next < faces.size(); ++next) {
      for (int i = 0; i < 3; ++i) {
        const int twin = edges_.twins[3 * faces[next] + i];
        const int neighbour = twin / 3;
        if (twin < 0 || is_charted(neighbour) || weights_[neighbour] != weights_[seed] || !fits(neighbour)) continue;
        faces.push_back(neighbour);
        add(neighbour);
      }
    }
    return faces;
  }

  /// Describes a chart for packing, once all have been grown.
  FlatChart describe(const Chart& chart) const {
    const int first_uv = texture_.faces[chart[0]].minCoeff();
    int last_uv = first_uv;
    const auto uv_at = [&](int edge) { return texture_.faces[edge / 3][edge % 3]; };
    FlatChart flat;
    for (const int face : chart) {
      const Vec3i& corners = texture_.faces[face];
      const Vec2& origin = texture_.uvs[corners[0]];
      const float area = cross(texture_.uvs[corners[1]] - origin, texture_.uvs[corners[2]] - origin) / 2;
      flat.area += area;
      last_uv = std::max(last_uv, corners.maxCoeff());
      for (int edge = 3 * face; edge < 3 * face + 3; ++edge) {
        const int twin = edges_.twins[edge], to = uv_at(HalfEdges::next(edge));
        const bool is_inside = area > 0 && twin >= 0 && uv_at(twin) == to;
        if (!is_inside) flat.outline.push_back({uv_at(edge) - first_uv, to - first_uv});
      }
    }
    flat.uvs = std::span(texture_.uvs).subspan(first_uv, last_uv + 1 - first_uv);
    return flat;
  }

 private:
  /// Overlaps are found with a grid over the chart that has this many cells a side.
  static constexpr int kGridSide = 48;

  bool faces_the_chart(int face) const {
    const Vec3 area = mesh_.area_vector(mesh_.faces[face]);
    return area.dot(direction_) >= options_.min_facing * area.norm();
  }

  Triangle flatten(int face) const {
    Triangle flat;
    for (int i = 0; i < 3; ++i) flat[i] = plane_ * (mesh_.vertices[mesh_.faces[face][i]] - origin_);
    return flat;
  }

  /// Calls `visit(triangles)` for each cell of the grid that a triangle's box touches.
  template <class Visit>
  void for_each_cell(const Triangle& flat, const Visit& visit) {
    const auto cell = [&](float x) { return int(clamp((x / max_radius_ + 1) * kGridSide / 2, 0, kGridSide - 1)); };
    const Vec2 low = flat[0].cwiseMin(flat[1]).cwiseMin(flat[2]), high = flat[0].cwiseMax(flat[1]).cwiseMax(flat[2]);
    for (int y = cell(low.y()); y <= cell(high.y()); ++y) {
      for (int x = cell(low.x()); x <= cell(high.x()); ++x) visit(cells_[y * kGridSide + x]);
    }
  }

  bool fits(int face) {
    const Triangle flat = flatten(face);
    const bool near_seed = (flat[0] + flat[1] + flat[2]).cwiseAbs().maxCoeff() < 3 * max_radius_;
    if (!faces_the_chart(face) || !near_seed) return false;
    const auto overlaps = [&](const Triangle& other) { return !separates(other, flat) && !separates(flat, other); };
    bool blocked = false;
    for_each_cell(flat,
                  [&](const std::vector<Triangle>& cell) { blocked = blocked || std::ranges::any_of(cell, overlaps); });
    return !blocked;
  }

  /// Adds a face to the chart. It shares the uvs of those of its vertices that the chart has already.
  void add(int face) {
    const Triangle flat = flatten(face);
    charted_area_ += mesh_.area_vector(mesh_.faces[face]).norm();
    for_each_cell(flat, [&](std::vector<Triangle>& cell) { cell.push_back(flat); });
    for (int i = 0; i < 3; ++i) {
      int& uv = uv_of_[mesh_.faces[face][i]];
      if (uv < first_uv_) {
        uv = int(texture_.uvs.size());
        texture_.uvs.emplace_back(std::sqrt(weights_[face]) * flat[i]);
      }
      texture_.faces[face][i] = uv;
    }
  }

  BakingOptions options_;
  const Mesh& mesh_;
  Texture& texture_;
  HalfEdges edges_;
  std::vector<Vec3> normals_;
  std::vector<float> weights_;
  float area_, charted_area_ = 0;
  std::vector<int> uv_of_;  ///< Each vertex's latest uv. One below first_uv_ belongs to an earlier chart.

  // The rest describes the chart that is growing.
  std::array<std::vector<Triangle>, std::size_t{kGridSide} * kGridSide> cells_;
  Vec3 direction_ = Vec3::Zero(), origin_ = Vec3::Zero();
  Eigen::Matrix<float, 2, 3> plane_ = Eigen::Matrix<float, 2, 3>::Zero();
  float max_radius_ = 0;
  int first_uv_ = 0;
};

}  // namespace

std::vector<Chart> unwrap(const Mesh& mesh, int side_px, Texture& texture, std::span<const float> weights,
                          const BakingOptions& options) {
  ChartMaker maker(mesh, texture, weights, options);
  std::vector<Chart> charts;
  for (int seed = 0; seed < std::ssize(mesh.faces); ++seed) {
    if (!maker.is_charted(seed)) charts.push_back(maker.grow(seed));
  }
  std::vector<FlatChart> flat(charts.size());
  std::ranges::transform(charts, flat.begin(), [&](const Chart& chart) { return maker.describe(chart); });
  pack_charts(flat, side_px);
  return charts;
}

}  // namespace vrecon
