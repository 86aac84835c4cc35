#include "color/atlas.hpp"

#include <algorithm>
#include <vrecon/core/error.hpp>

#include "geometry/half_edges.hpp"

namespace vrecon {
namespace {

/// This is a face that is flattened into a chart. Its corners run anticlockwise.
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

/// This grows charts one at a time. A chart is an orthographic projection of its faces, and grows outward from a seed
/// for as long as they face its direction, overlap none that it has, and lie near the seed.
class ChartMaker {
 public:
  ChartMaker(const Mesh& mesh, Texture& texture)
      : mesh_(mesh),
        texture_(texture),
        edges_(mesh),
        normals_(vertex_normals(mesh)),
        max_radius_(kChartRadius * std::sqrt(float(area_m2(mesh))) + 1e-30f),
        uv_of_(mesh.vertices.size(), -1) {
    texture.uvs.clear();
    texture.faces.assign(mesh.faces.size(), Vec3i::Constant(-1));
  }

  bool is_charted(int face) const { return texture_.faces[face][0] >= 0; }

  /// Grows a chart from a face, and returns its faces. Its uvs are appended to the texture's, in the mesh's units.
  std::vector<int> grow(int seed) {
    const Vec3i& corners = mesh_.faces[seed];
    direction_ = (normals_[corners[0]] + normals_[corners[1]] + normals_[corners[2]]).normalized();
    if (!faces_the_chart(seed)) direction_ = mesh_.area_vector(corners).normalized();
    if (direction_.isZero()) direction_ = Vec3::UnitZ();
    const Vec3 across = direction_.unitOrthogonal();
    plane_.row(0) = across;
    plane_.row(1) = direction_.cross(across);
    origin_ = mesh_.vertices[corners[0]];
    first_uv_ = int(texture_.uvs.size());
    for (std::vector<Triangle>& cell : cells_) cell.clear();

    std::vector<int> faces = {seed};
    add(seed);
    for (std::size_t next = 0; next < faces.size(); ++next) {
      for (int i = 0; i < 3; ++i) {
        const int twin = edges_.twins[3 * faces[next] + i];
        const int neighbour = twin / 3;
        if (twin < 0 || is_charted(neighbour) || !fits(neighbour)) continue;
        faces.push_back(neighbour);
        add(neighbour);
      }
    }
    return faces;
  }

 private:
  /// A chart reaches this share of the root of the mesh's area from its seed. Small charts fill their boxes better, and
  /// large ones have fewer seams.
  static constexpr float kChartRadius = 0.06f;

  /// A face may lean 60 degrees from its chart's direction, where it gets half as many texels.
  static constexpr float kMinFacing = 0.5f;

  /// Overlaps are found with a grid over the chart that has this many cells a side.
  static constexpr int kGridSide = 24;

  bool faces_the_chart(int face) const {
    const Vec3 area = mesh_.area_vector(mesh_.faces[face]);
    return area.dot(direction_) >= kMinFacing * area.norm();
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

  /// Returns whether a face may join the chart that is growing.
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
    for_each_cell(flat, [&](std::vector<Triangle>& cell) { cell.push_back(flat); });
    for (int i = 0; i < 3; ++i) {
      int& uv = uv_of_[mesh_.faces[face][i]];
      if (uv < first_uv_) {
        uv = int(texture_.uvs.size());
        texture_.uvs.push_back(flat[i]);
      }
      texture_.faces[face][i] = uv;
    }
  }

  const Mesh& mesh_;
  Texture& texture_;
  HalfEdges edges_;
  std::vector<Vec3> normals_;
  float max_radius_;
  std::vector<int> uv_of_;  ///< This is each vertex's latest uv. One below first_uv_ belongs to an earlier chart.

  // The rest describes the chart that is growing.
  std::array<std::vector<Triangle>, std::size_t{kGridSide} * kGridSide> cells_;
  Vec3 direction_ = Vec3::Zero(), origin_ = Vec3::Zero();
  Eigen::Matrix<float, 2, 3> plane_ = Eigen::Matrix<float, 2, 3>::Zero();
  int first_uv_ = 0;
};

/// Rotates and shifts points into their smallest box, which lies on its long side at the origin. Returns its size.
Vec2 fit_in_box(std::span<Vec2> points) {
  constexpr int kAngles = 24;
  constexpr float kHeightPenalty = 0.01f;  // Of two boxes with the same area, it picks the lower.
  const auto cost = [](const Vec2& size) { return size.y() * (size.x() + kHeightPenalty * size.y()); };
  Eigen::AlignedBox2f best;
  Eigen::Matrix2f best_rotation = Eigen::Matrix2f::Identity();
  for (int angle = 0; angle < kAngles; ++angle) {
    const Eigen::Matrix2f rotation = Eigen::Rotation2Df(kPi * float(angle) / kAngles).matrix();
    Eigen::AlignedBox2f box;
    for (const Vec2& point : points) box.extend(rotation * point);
    if (!best.isEmpty() && cost(box.sizes()) >= cost(best.sizes())) continue;
    best = box;
    best_rotation = rotation;
  }
  for (Vec2& point : points) point = best_rotation * point - best.min();
  return best.sizes();
}

/// This is a chart while it is packed. Its uvs run from first_uv up to end_uv, and `size` is in the mesh's units.
struct PackedChart {
  Chart chart;
  int first_uv = 0, end_uv = 0;
  Vec2 size = Vec2::Zero();
};

/// Sets the charts, which are sorted from the tallest, side by side in rows, with `scale` texels to a unit of the mesh.
/// Returns whether all fit.
bool pack_on_shelves(std::vector<PackedChart>& packed, float scale, int side_px) {
  Eigen::Vector2i corner(0, 0);
  int shelf_px = 0;
  for (PackedChart& item : packed) {
    const Eigen::Vector2i size = (scale * item.size).cast<int>().array() + 1 + 2 * kGutterPx;
    if (corner.x() + size.x() > side_px) {
      corner = {0, corner.y() + shelf_px};
      shelf_px = 0;
    }
    if ((corner + size).maxCoeff() > side_px) return false;
    item.chart.box_px = {corner, (corner + size).array() - 1};
    shelf_px = std::max(shelf_px, size.y());
    corner.x() += size.x();
  }
  return true;
}

/// Packs the charts at the largest scale that bisection finds to fit, and returns that scale.
float pack_tightly(std::vector<PackedChart>& packed, float mesh_area, int side_px) {
  // The search starts from these shares of the scale that would waste no texel.
  constexpr float kSmallestScale = 0.1f, kLargestScale = 1.5f;
  constexpr int kBisections = 12;
  const float ideal = float(side_px) / std::sqrt(mesh_area + 1e-12f);
  float scale = kSmallestScale * ideal, too_large = kLargestScale * ideal;
  if (!pack_on_shelves(packed, scale, side_px)) {
    throw FrameError(
        "this mesh unfolds into {} pieces, too many for a texture of {} pixels; expected a larger one, or "
        "fewer faces",
        packed.size(), side_px);
  }
  for (int step = 0; step < kBisections; ++step) {
    const float between = (scale + too_large) / 2;
    if (pack_on_shelves(packed, between, side_px)) {
      scale = between;
    } else {
      too_large = between;
    }
  }
  pack_on_shelves(packed, scale, side_px);
  return scale;
}

}  // namespace

std::vector<Chart> unwrap(const Mesh& mesh, int side_px, Texture& texture) {
  ChartMaker maker(mesh, texture);
  std::vector<PackedChart> packed;
  for (int seed = 0; seed < std::ssize(mesh.faces); ++seed) {
    if (maker.is_charted(seed)) continue;
    PackedChart& item = packed.emplace_back();
    item.first_uv = int(texture.uvs.size());
    item.chart.faces = maker.grow(seed);
    item.end_uv = int(texture.uvs.size());
    item.size = fit_in_box(std::span(texture.uvs).subspan(item.first_uv));
  }
  std::ranges::stable_sort(packed, std::greater(), [](const PackedChart& item) { return item.size.y(); });
  const float scale = pack_tightly(packed, float(area_m2(mesh)), side_px);

  // Move each chart's uvs into its box.
  std::vector<Chart> charts;
  for (PackedChart& item : packed) {
    const Vec2 corner = item.chart.box_px.min().cast<float>().array() + float{kGutterPx};
    for (int uv = item.first_uv; uv < item.end_uv; ++uv)
      texture.uvs[uv] = (corner + scale * texture.uvs[uv]) / float(side_px);
    charts.push_back(std::move(item.chart));
  }
  return charts;
}

}  // namespace vrecon
