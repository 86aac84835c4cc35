/// Charts are packed on a coarse grid, the largest first. Each is tried in four quarter turns, and goes into the first
/// rows that have room for it, so that small charts fill the gaps between large ones.
#include "color/chart_packing.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <vrecon/core/error.hpp>
#include <vrecon/core/image.hpp>
#include <vrecon/core/parallel.hpp>

namespace vrecon {
namespace {

/// The grid has at most this many cells a side. A finer one wastes less around each chart, but takes longer.
constexpr int kMostAtlasCells = 512;

/// Returns the rotation that puts a chart's outline into its smallest box.
Eigen::Matrix2f find_tightest_rotation(const FlatChart& chart) {
  constexpr int kAngles = 12;
  Eigen::Matrix2f best = Eigen::Matrix2f::Identity();
  float least_area = INFINITY;
  for (int angle = 0; angle < kAngles; ++angle) {
    const Eigen::Matrix2f rotation = Eigen::Rotation2Df(kPi / 2 * float(angle) / kAngles).matrix();
    Eigen::AlignedBox2f box;
    for (const auto& [from, to] : chart.outline) box.extend(rotation * chart.uvs[from]);
    if (box.volume() >= least_area) continue;
    least_area = box.volume();
    best = rotation;
  }
  return best;
}

/// These are the cells that a chart and its gutter cover: one run of cells in each row.
struct Footprint {
  struct Run {
    int first = std::numeric_limits<int>::max(), last = 0;
    int length() const { return last - first + 1; }
  };

  Eigen::Affine2f cells_from_uvs = Eigen::Affine2f::Identity();
  std::vector<Run> rows;
  int width = 0;
  int widest_row = 0;

  Footprint() = default;

  /// `turn_and_scale` takes the chart's uvs to cells, and `gutter` is in cells too.
  Footprint(const FlatChart& chart, const Eigen::Matrix2f& turn_and_scale, float gutter) {
    Eigen::AlignedBox2f box;
    for (const auto& [from, to] : chart.outline) box.extend(turn_and_scale * chart.uvs[from]);
    cells_from_uvs.linear() = turn_and_scale;
    cells_from_uvs.translation() = gutter - box.min().array();
    rows.resize(1 + int(box.sizes().y() + 2 * gutter));
    for (const auto& [from, to] : chart.outline)
      cover(cells_from_uvs * chart.uvs[from], cells_from_uvs * chart.uvs[to], gutter);
    std::erase_if(rows, [](const Run& run) { return run.length() <= 0; });  // Rounding may leave the last row bare.
    width = 1 + std::ranges::max(rows, {}, &Run::last).last;
    widest_row = int(std::ranges::max_element(rows, {}, &Run::length) - rows.begin());
  }

  int height() const { return int(rows.size()); }

 private:
  /// Lengthens the runs to cover an edge and the gutter around it.
  void cover(Vec2 top, Vec2 bottom, float gutter) {
    if (top.y() > bottom.y()) std::swap(top, bottom);
    const Vec2 edge = bottom - top;
    const auto x_at = [&](float y) { return top.x() + edge.x() * clamp((y - top.y()) / (edge.y() + 1e-9f), 0, 1); };
    for (int y = int(top.y() - gutter); y <= std::min(int(bottom.y() + gutter), height() - 1); ++y) {
      const float enters = x_at(float(y) - gutter), leaves = x_at(float(y + 1) + gutter);
      rows[y].first = std::min(rows[y].first, int(std::min(enters, leaves) - gutter));
      rows[y].last = std::max(rows[y].last, int(std::max(enters, leaves) + gutter));
    }
  }
};

/// This records which cells of the atlas are taken.
class AtlasGrid {
 public:
  explicit AtlasGrid(int side) : runs_(side, side) {
    for (int i = 0; i < side * side; ++i) runs_.pixels[i] = side - i % side;
  }

  /// Returns the first place, row by row, at which a footprint's corner can go so that it ends above `end_row`.
  std::optional<Eigen::Vector2i> find_room(const Footprint& footprint, int end_row) {
    // The grid only fills up, so the search can start where that for the last footprint of this size ended.
    int& y = first_rows_[{footprint.width, footprint.height()}];
    for (; y + footprint.height() <= end_row; ++y) {
      for (int x = 0; x + footprint.width <= runs_.width;) {
        int skip = cells_to_skip(footprint, footprint.widest_row, x, y);
        for (int row = 0; skip == 0 && row < footprint.height(); ++row) skip = cells_to_skip(footprint, row, x, y);
        if (skip == 0) return Eigen::Vector2i(x, y);
        x += skip;
      }
    }
    return std::nullopt;
  }

  void take(const Footprint& footprint, const Eigen::Vector2i& corner) {
    for (int row = 0; row < footprint.height(); ++row) {
      const int y = corner.y() + row;
      const int first = corner.x() + footprint.rows[row].first, end = first + footprint.rows[row].length();
      for (int x = first; x < end; ++x) runs_(x, y) = x - end;
      for (int x = first - 1; x >= 0 && runs_(x, y) > 0; --x) runs_(x, y) = first - x;
    }
  }

 private:
  /// Returns 0 if one row of a footprint whose corner is at (x, y) has room, and otherwise how far it must move on.
  int cells_to_skip(const Footprint& footprint, int row, int x, int y) const {
    const int run = runs_(x + footprint.rows[row].first, y + row);
    return run >= footprint.rows[row].length() ? 0 : std::abs(run);
  }

  /// This counts the free cells from each cell to the right. At a taken cell, it is minus the count of taken ones.
  Image<int> runs_;
  std::map<std::pair<int, int>, int> first_rows_;
};

/// Returns the motion of each chart into a grid of `side` cells, or nothing if they do not all fit. `scale` is the
/// cells to a unit of the uvs.
std::optional<std::vector<Eigen::Affine2f>> try_packing(std::span<const FlatChart* const> charts, int side, float scale,
                                                        float gutter) {
  std::vector<std::array<Footprint, 4>> footprints(charts.size());
  parallel_for(std::ssize(charts), [&](std::int64_t c) {
    Eigen::Matrix2f turn_and_scale = scale * find_tightest_rotation(*charts[c]);
    for (Footprint& footprint : footprints[c]) {
      footprint = Footprint(*charts[c], turn_and_scale, gutter);
      turn_and_scale = Eigen::Matrix2f{{0, -1}, {1, 0}} * turn_and_scale;
    }
  });

  AtlasGrid grid(side);
  std::vector<Eigen::Affine2f> motions;
  for (const std::array<Footprint, 4>& turns : footprints) {
    const Footprint* best = nullptr;
    Eigen::Vector2i corner(0, 0);
    for (const Footprint& footprint : turns) {
      const int end_row = best != nullptr ? corner.y() + best->height() - 1 : side;
      if (const auto room = grid.find_room(footprint, end_row)) {
        best = &footprint;
        corner = *room;
      }
    }
    if (best == nullptr) return std::nullopt;
    grid.take(*best, corner);
    motions.push_back(Eigen::Translation2f(corner.cast<float>()) * best->cells_from_uvs);
  }
  return motions;
}

}  // namespace

void pack_charts(std::span<const FlatChart> charts, int side_px) {
  // The first attempt aims to fill this share of the texture. Each later one aims lower, by ever larger steps.
  constexpr float kFirstFill = 0.76f, kFillStep = 0.015f;
  std::vector<const FlatChart*> largest_first;
  float area = 1e-12f, widest = 0;
  for (const FlatChart& chart : charts) {
    largest_first.push_back(&chart);
    area += chart.area;
    for (const Vec2& uv : chart.uvs) widest = std::max(widest, (uv - chart.uvs[0]).norm());
  }
  std::ranges::stable_sort(largest_first, std::greater(), &FlatChart::area);
  area = std::max(area, square(widest));  // A chart without area may still be long.

  const int side = std::min(side_px, kMostAtlasCells);
  const float gutter = float(kGutterPx * side) / float(side_px);
  float fill = kFirstFill;
  for (int attempt = 1; fill > 0; ++attempt) {
    if (const auto motions = try_packing(largest_first, side, float(side) * std::sqrt(fill / area), gutter)) {
      for (std::size_t c = 0; c < charts.size(); ++c) {
        for (Vec2& uv : largest_first[c]->uvs) uv = (*motions)[c] * uv / float(side);
      }
      return;
    }
    fill -= kFillStep * float(attempt);
  }
  throw FrameError(
      "this mesh unfolds into {} pieces, too many for a texture of {} pixels; expected a larger one, or fewer faces",
      charts.size(), side_px);
}

}  // namespace vrecon
