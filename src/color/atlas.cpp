#include "color/atlas.hpp"

#include <algorithm>
#include <vrecon/core/error.hpp>

#include "geometry/half_edges.hpp"

namespace vrecon {
namespace {

using Triangle = std::array<Vec2, 3>;  // Anticlockwise.

/// Whether a side of `a` has all of `b` beyond it, or on it.
bool separates(const Triangle& a, const Triangle& b) {
  for (int i = 0; i < 3; ++i) {
    const Vec2 side = a[(i + 1) % 3] - a[i];
    const float slack = 1e-3f * side.squaredNorm();
    if (std::ranges::all_of(b, [&](const Vec2& p) { return cross(side, p - a[i]) <= slack; })) return true;
  }
  return false;
}

/// Grows charts, each of which is its faces as seen from one direction.
class ChartMaker {
 public:
  ChartMaker(const Mesh& mesh, Texture& texture)
      : mesh_(mesh),
        texture_(texture),
        edges_(mesh),
        normals_(vertex_normals(mesh)),
        reach_(0.06f * std::sqrt(float(area_m2(mesh))) + 1e-30f),
        uv_of_(mesh.vertices.size(), -1) {
    texture.uvs.clear();
    texture.faces.assign(mesh.faces.size(), Vec3i::Constant(-1));
  }

  bool is_charted(int face) const { return texture_.faces[face][0] >= 0; }

  /// Its uvs are appended to the texture's, in the mesh's units.
  std::vector<int> grow(int seed) {
    const Vec3i& corners = mesh_.faces[seed];
    direction_ = (normals_[corners[0]] + normals_[corners[1]] + normals_[corners[2]]).normalized();
    if (!faces_the_chart(seed)) direction_ = mesh_.area_vector(corners).normalized();
    if (direction_.isZero()) direction_ = Vec3::UnitZ();
    plane_ << direction_.unitOrthogonal().transpose(), direction_.cross(direction_.unitOrthogonal()).transpose();
    origin_ = mesh_.vertices[corners[0]];
    first_uv_ = int(texture_.uvs.size());
    for (std::vector<Triangle>& cell : cells_) cell.clear();

    std::vector<int> faces = {seed};
    add(seed);
    for (std::size_t next = 0; next < faces.size(); ++next) {
      for (int i = 0; i < 3; ++i) {
        const int twin = edges_.twins[3 * faces[next] + i];
        if (twin >= 0 && !is_charted(twin / 3) && fits(twin / 3)) add(faces.emplace_back(twin / 3));
      }
    }
    return faces;
  }

 private:
  static constexpr int kCells = 24;  // Along a side of the grid that finds overlaps.

  bool faces_the_chart(int face) const {
    const Vec3 area = mesh_.area_vector(mesh_.faces[face]);
    return area.dot(direction_) >= 0.5f * area.norm();
  }

  Triangle flatten(int face) const {
    Triangle flat;
    for (int i = 0; i < 3; ++i) flat[i] = plane_ * (mesh_.vertices[mesh_.faces[face][i]] - origin_);
    return flat;
  }

  template <class Visit>
  void each_cell(const Triangle& flat, const Visit& visit) {
    const auto cell = [&](float x) { return int(clamp((x / reach_ + 1) * kCells / 2, 0, kCells - 1)); };
    const Vec2 low = flat[0].cwiseMin(flat[1]).cwiseMin(flat[2]), high = flat[0].cwiseMax(flat[1]).cwiseMax(flat[2]);
    for (int y = cell(low.y()); y <= cell(high.y()); ++y) {
      for (int x = cell(low.x()); x <= cell(high.x()); ++x) visit(cells_[y * kCells + x]);
    }
  }

  bool fits(int face) {
    const Triangle flat = flatten(face);
    bool free = faces_the_chart(face) && (flat[0] + flat[1] + flat[2]).cwiseAbs().maxCoeff() < 3 * reach_;
    each_cell(flat, [&](const std::vector<Triangle>& cell) {
      free = free &&
             std::ranges::all_of(cell, [&](const Triangle& t) { return separates(t, flat) || separates(flat, t); });
    });
    return free;
  }

  void add(int face) {
    const Triangle flat = flatten(face);
    each_cell(flat, [&](std::vector<Triangle>& cell) { cell.push_back(flat); });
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
  float reach_;  ///< Small charts fill their boxes better; large ones have fewer seams.
  std::vector<int> uv_of_;
  std::array<std::vector<Triangle>, std::size_t{kCells} * kCells> cells_;
  Vec3 direction_ = Vec3::Zero(), origin_ = Vec3::Zero();
  Eigen::Matrix<float, 2, 3> plane_ = Eigen::Matrix<float, 2, 3>::Zero();
  int first_uv_ = 0;
};

/// Turns and shifts points into the smallest box, lying on its long side at the origin. Returns its size.
Vec2 lay_flat(std::span<Vec2> points) {
  constexpr int kAngles = 24;
  Eigen::AlignedBox2f best;
  Eigen::Matrix2f best_turn = Eigen::Matrix2f::Identity();
  for (int angle = 0; angle < kAngles; ++angle) {
    const Eigen::Matrix2f turn = Eigen::Rotation2Df(kPi * float(angle) / kAngles).matrix();
    Eigen::AlignedBox2f box;
    for (const Vec2& point : points) box.extend(turn * point);
    const auto cost = [](const Vec2& size) { return size.y() * (size.x() + 0.01f * size.y()); };
    if (!best.isEmpty() && cost(box.sizes()) >= cost(best.sizes())) continue;
    best = box;
    best_turn = turn;
  }
  for (Vec2& point : points) point = best_turn * point - best.min();
  return best.sizes();
}

struct Piece {
  Chart chart;
  int first_uv = 0, end_uv = 0;
  Vec2 size = Vec2::Zero();
};

/// Sets the pieces, which are sorted from the tallest, side by side on shelves. Returns whether all fit.
bool shelve(std::vector<Piece>& pieces, float scale, int side_px) {
  Eigen::Vector2i corner(0, 0);
  int shelf_px = 0;
  for (Piece& piece : pieces) {
    const Eigen::Vector2i size = (scale * piece.size).cast<int>().array() + 1 + 2 * kGutterPx;
    if (corner.x() + size.x() > side_px) corner = {0, corner.y() + std::exchange(shelf_px, 0)};
    if ((corner + size).maxCoeff() > side_px) return false;
    piece.chart.box_px = {corner, (corner + size).array() - 1};
    shelf_px = std::max(shelf_px, size.y());
    corner.x() += size.x();
  }
  return true;
}

}  // namespace

std::vector<Chart> unwrap(const Mesh& mesh, int side_px, Texture& texture) {
  ChartMaker maker(mesh, texture);
  std::vector<Piece> pieces;
  for (int seed = 0; seed < std::ssize(mesh.faces); ++seed) {
    if (maker.is_charted(seed)) continue;
    Piece& piece = pieces.emplace_back(Chart{}, int(texture.uvs.size()));
    piece.chart.faces = maker.grow(seed);
    piece.end_uv = int(texture.uvs.size());
    piece.size = lay_flat(std::span(texture.uvs).subspan(piece.first_uv));
  }
  std::ranges::stable_sort(pieces, std::greater(), [](const Piece& piece) { return piece.size.y(); });

  const float ideal = float(side_px) / std::sqrt(float(area_m2(mesh)) + 1e-12f);
  float scale = 0.1f * ideal, too_large = 1.5f * ideal;
  if (!shelve(pieces, scale, side_px)) {
    throw FrameError(
        "this mesh unfolds into {} pieces, too many for a texture of {} pixels; expected a larger one, or "
        "fewer faces",
        pieces.size(), side_px);
  }
  for (int step = 0; step < 12; ++step) {
    const float between = (scale + too_large) / 2;
    (shelve(pieces, between, side_px) ? scale : too_large) = between;
  }
  shelve(pieces, scale, side_px);
  std::vector<Chart> charts;
  for (Piece& piece : pieces) {
    const Vec2 corner = piece.chart.box_px.min().cast<float>().array() + float{kGutterPx};
    for (int uv = piece.first_uv; uv < piece.end_uv; ++uv)
      texture.uvs[uv] = (corner + scale * texture.uvs[uv]) / float(side_px);
    charts.push_back(std::move(piece.chart));
  }
  return charts;
}

}  // namespace vrecon
