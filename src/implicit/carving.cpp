#include <vrecon/core/error.hpp>

#include "core/launch.hpp"
#include "core/stream.hpp"
#include "implicit/carving_kernels.hpp"

namespace vrecon {
namespace {

/// Returns a sparse sample of the points that the views measured, with NaN for pixels that have no depth.
Buffer<Vec3> list_points(Device device, const DepthViews& views) {
  std::vector<ListPoints> kernels;
  std::int64_t count = 0;
  for (const DepthView& view : std::span(views.all).first(views.count)) {
    const int width = view.depth_m.width / ListPoints::kStep, height = view.depth_m.height / ListPoints::kStep;
    kernels.push_back({.view = view, .points_m = {.width = width, .height = height}});
    count += std::int64_t{width} * height;
  }
  Buffer<Vec3> points_m(device, count);
  Vec3* next = points_m.data();
  for (ListPoints& kernel : kernels) {
    kernel.points_m.data = next;
    launch(device, kernel.points_m.width, kernel.points_m.height, kernel);
    next += std::int64_t{kernel.points_m.width} * kernel.points_m.height;
  }
  return points_m;
}

MeasurePoints::Result measure(const Buffer<Vec3>& points_m) {
  Buffer<MeasurePoints::Result> result(points_m.device(), 1);
  const MeasurePoints task{.points_m = points_m.data(), .count = int(points_m.size()), .result = result.data()};
  launch_teams<MeasurePoints>(points_m.device(), {task});
  return result.read(0);
}

/// Carves the blocks that hold the points, which `box_m` bounds, and then ring after ring of the blocks around them.
CellSet flood_from(const Buffer<Vec3>& points_m, const Box& box_m, const DepthViews& views) {
  const Device device = points_m.device();
  const Vec3i margin = Vec3i::Constant(BlockTable::kSide * Flood::kUnmeasuredReachBlocks);
  const BlockTable table = BlockTable::around(cell_at(box_m.min()) - margin, cell_at(box_m.max()) + margin);
  Buffer<int> stamps(device, table.size(), Flood::kUnreached), queue(device, table.size());
  Buffer<Flood::Counts> counts(device, 1, Flood::Counts{});
  Buffer<std::uint64_t> masks(device, table.size(), 0);
  Buffer<int> unmeasured(device, table.size(), 0);
  const Flood flood{.table = table,
                    .stamps = stamps.data(),
                    .queue = queue.data(),
                    .counts = counts.data(),
                    .masks = masks.data(),
                    .unmeasured = unmeasured.data()};
  launch(device, points_m.size(), SeedFlood{.flood = flood, .points_m = points_m.data()});

  constexpr int kUsualRings = 2 * Flood::kReachBlocks;
  while (true) {
    for (int ring = 0; ring < rounds_between_checks(device, kUsualRings); ++ring) {
      launch(device, 1, StartRing{flood});
      launch_counted(device, &flood.counts->ring_rows, CarveCells{.views = views, .flood = flood});
      launch_counted(device, &flood.counts->ring_blocks, SpreadFlood{flood});
    }
    const Fetch fetched_masks(masks);
    const Flood::Counts so_far = counts.read(0);
    if (so_far.kept_cells > kMaxCells) {
      throw FrameError("the subject fills more than {:.0f} cubic metres, the limit (do the masks include the room?)",
                       kMaxCells * kCellM * square(kCellM));
    }
    if (so_far.is_done()) return {table, fetched_masks.values(), device};
  }
}

}  // namespace

Carving carve(std::span<const DepthMap> maps) {
  if (maps.empty()) return {};
  const Device device = maps[0].device();
  const DepthViews views(maps);
  const Buffer<Vec3> points_m = list_points(device, views);
  const auto [corners_m, floor_m] = measure(points_m);
  const Box box_m(corners_m.col(0), corners_m.col(1));
  if (box_m.isEmpty()) return {.cells = CellSet({}, device)};
  if (!(box_m.sizes().maxCoeff() <= kMaxSceneSpanM)) {
    throw FrameError("what the masks mark is {:.1f} m across; the limit is {:g} m (do they include the room?)",
                     box_m.sizes().maxCoeff(), kMaxSceneSpanM);
  }
  return {.cells = flood_from(points_m, box_m, views), .floor_m = floor_m};
}

}  // namespace vrecon
