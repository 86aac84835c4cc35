/// Charts are packed on a coarse grid, the largest first. Each is tried in four quarter turns, and goes into the first
/// rows that have room for it, so that small charts fill the gaps between large ones.
#include "color/chart_packing.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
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

/// A chart, with the rotation that puts it into its smallest box.
struct TurnedChart {
  const FlatChart* chart = nullptr;
  Eigen::Matrix2f rotation;
};

/// The cells that a chart and its gutter cover.
struct Footprint {
  struct Run {
    int x = 0, y = 0, length = 0;
  };

  Eigen::Affine2f cells_from_uvs = Eigen::Affine2f::Identity();
  int width = 0, height = 0;
  std::vector<Run> runs;  ///< The longest come first, since they are the likeliest not to fit.
};

/// Marks the cells that an edge and the gutter around it touch.
void cover_edge(const Vec2& top, const Vec2& bottom, float gutter, Image<std::uint8_t>& covered) {
  const Vec2 edge = bottom - top;
  const auto x_at = [&](float y) { return top.x() + edge.x() * clamp((y - top.y()) / (edge.y() + 1e-9f), 0, 1); };
  for (int y = int(top.y() - gutter); y <= std::min(int(bottom.y() + gutter), covered.height - 1); ++y) {
    const float enters = x_at(float(y) - gutter), leaves = x_at(float(y + 1) + gutter);
    const int last = std::min(int(std::max(enters, leaves) + gutter), covered.width - 1);
    for (int x = int(std::min(enters, leaves) - gutter); x <= last; ++x) covered(x, y) = 1;
  }
}

/// Rasterises a chart by the winding number of its outline. `turn_and_scale` takes its uvs to cells, and `gutter` is in
/// cells too.
Footprint make_footprint(const FlatChart& chart, const Eigen::Matrix2f& turn_and_scale, float gutter) {
  Eigen::AlignedBox2f box;
  for (const auto& [from, to] : chart.outline) box.extend(turn_and_scale * chart.uvs[from]);
  Footprint footprint{
      .cells_from_uvs = Eigen::Translation2f(gutter - box.min().array()) * Eigen::Affine2f(turn_and_scale),
      .width = 1 + int(box.sizes().x() + 2 * gutter),
      .height = 1 + int(box.sizes().y() + 2 * gutter)};

  Image<std::uint8_t> covered(footprint.width, footprint.height);
  Image<int> crossings(footprint.width, footprint.height);  // Of the line through each row's middle.
  for (const auto& [from, to] : chart.outline) {
    Vec2 top = footprint.cells_from_uvs * chart.uvs[from], bottom = footprint.cells_from_uvs * chart.uvs[to];
    const int direction = top.y() < bottom.y() ? 1 : -1;
    if (direction < 0) std::swap(top, bottom);
    cover_edge(top, bottom, gutter, covered);
    for (int y = round_int(top.y()); y < round_int(bottom.y()); ++y) {
      const float along = clamp((float(y) + 0.5f - top.y()) / (bottom.y() - top.y()), 0, 1);
      crossings(int(std::lerp(top.x(), bottom.x(), along)), y) += direction;
    }
  }

  for (int y = 0; y < footprint.height; ++y) {
    bool in_run = false;
    for (int x = 0, winding = 0; x < footprint.width; ++x) {
      winding += crossings(x, y);
      const bool was_in_run = std::exchange(in_run, winding != 0 || covered(x, y) != 0);
      if (in_run && !was_in_run) footprint.runs.push_back({.x = x, .y = y});
      if (in_run) ++footprint.runs.back().length;
    }
  }
  std::ranges::stable_sort(footprint.runs, std::greater(), &Footprint::Run::length);
  return footprint;
}

class AtlasGrid {
 public:
  explicit AtlasGrid(int side) : runs_(side, side) {
    for (int i = 0; i < side * side; ++i) runs_.pixels[i] = side - i % side;
  }

  /// Returns the first place, row by row, at which a footprint's corner can go so that it ends above `end_row`.
  std::optional<Eigen::Vector2i> find_room(const Footprint& footprint, int end_row) {
    // The grid only fills up, so the search can start where that for the last footprint of this size ended.
    int& y = first_rows_[{footprint.width, footprint.height}];
    for (; y + footprint.height <= end_row; ++y) {
      for (int x = 0; x + footprint.width <= runs_.width;) {
        const int skip = cells_to_skip(footprint, x, y);
        if (skip == 0) return Eigen::Vector2i(x, y);
        x += skip;
      }
    }
    return std::nullopt;
  }

  void take(const Footprint& footprint, const Eigen::Vector2i& corner) {
    for (const Footprint::Run& run : footprint.runs) {
      const int y = corner.y() + run.y, first = corner.x() + run.x, end = first + run.length;
      for (int x = first; x < end; ++x) runs_(x, y) = x - end;
      for (int x = first - 1; x >= 0 && runs_(x, y) > 0; --x) runs_(x, y) = first - x;
    }
  }

 private:
  /// Returns 0 if a footprint whose corner is at (x, y) has room, and otherwise how far it must move on at least.
  int cells_to_skip(const Footprint& footprint, int x, int y) const {
    for (const Footprint::Run& run : footprint.runs) {
      const int room = runs_(x + run.x, y + run.y);
      if (room < run.length) return std::abs(room);
    }
    return 0;
  }

  /// The number of free cells from each cell to the right; at an occupied cell, minus the number of occupied ones.
  Image<int> runs_;
  std::map<std::pair<int, int>, int> first_rows_;
};

/// Returns the motion of each chart into a grid of `side` cells, or nothing if they do not all fit. `scale` is the
/// cells to a unit of the uvs.
std::optional<std::vector<Eigen::Affine2f>> try_packing(std::span<const TurnedChart> charts, int side, float scale,
                                                        float gutter) {
  std::vector<std::array<Footprint, 4>> footprints(charts.size());
  parallel_for(std::ssize(charts), [&](std::int64_t c) {
    Eigen::Matrix2f turn_and_scale = scale * charts[c].rotation;
    for (Footprint& footprint : footprints[c]) {
      footprint = make_footprint(*charts[c].chart, turn_and_scale, gutter);
      turn_and_scale = Eigen::Matrix2f{{0, -1}, {1, 0}} * turn_and_scale;
    }
  });

  AtlasGrid grid(side);
  std::vector<Eigen::Affine2f> motions;
  for (const std::array<Footprint, 4>& turns : footprints) {
    const Footprint* best = nullptr;
    Eigen::Vector2i corner(0, 0);
    for (const Footprint& footprint : turns) {
      const int end_row = best != nullptr ? corner.y() + best->height - 1 : side;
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
  // Bisection finds the share of the texture that the charts can fill, between these two.
  constexpr float kLeastFill = 0.01f, kMostFill = 0.95f;
  constexpr int kBisections = 6;
  std::vector<TurnedChart> largest_first;
  float area = 1e-12f, widest = 0;
  for (const FlatChart& chart : charts) {
    largest_first.push_back({&chart, find_tightest_rotation(chart)});
    area += chart.area;
    for (const Vec2& uv : chart.uvs) widest = std::max(widest, (uv - chart.uvs[0]).norm());
  }
  std::ranges::stable_sort(largest_first, std::greater(), [](const TurnedChart& turned) { return turned.chart->area; });
  area = std::max(area, square(widest));  // A chart without area may still be long.

  const int side = std::min(side_px, kMostAtlasCells);
  const float gutter = float(kGutterPx * side) / float(side_px);
  std::optional<std::vector<Eigen::Affine2f>> best;
  float fits = kLeastFill, too_much = kMostFill;
  for (int step = 0; step < kBisections; ++step) {
    const float fill = (fits + too_much) / 2;
    auto motions = try_packing(largest_first, side, float(side) * std::sqrt(fill / area), gutter);
    (motions ? fits : too_much) = fill;
    if (motions) best = std::move(motions);
  }
  if (!best) {
    throw FrameError(
        "this mesh unfolds into {} pieces, too many for a texture of {} pixels; expected a larger one, or fewer faces",
        charts.size(), side_px);
  }
  for (std::size_t c = 0; c < charts.size(); ++c) {
    for (Vec2& uv : largest_first[c].chart->uvs) uv = (*best)[c] * uv / float(side);
  }
}

}  // namespace vrecon
