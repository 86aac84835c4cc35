#include <vrecon/core/error.hpp>

#include "core/launch.hpp"
#include "implicit/cell_kernels.hpp"

namespace vrecon {
namespace {

Buffer<Vec3> list_points(Device device, const DepthViews& views) {
  std::vector<ListPoints> kernels;
  std::int64_t count = 0;
  for (const DepthView& view : std::span(views.all).first(views.count)) {
    kernels.push_back(
        {view, {nullptr, view.depth_m.width / ListPoints::kStep, view.depth_m.height / ListPoints::kStep}});
    count += std::int64_t{kernels.back().points_m.width} * kernels.back().points_m.height;
  }
  Buffer<Vec3> points_m(device, count);
  for (Vec3* next = points_m.data(); ListPoints& kernel : kernels) {
    kernel.points_m.data = next;
    launch(device, kernel.points_m.width, kernel.points_m.height, kernel);
    next += std::int64_t{kernel.points_m.width} * kernel.points_m.height;
  }
  return points_m;
}

}  // namespace

Carving carve(std::span<const DepthMap> maps) {
  if (maps.empty()) return {};
  const Device device = maps[0].device();
  const DepthViews views(maps);
  const Buffer<Vec3> points_m = list_points(device, views);
  Buffer<MeasurePoints::Result> measured(device, 1);
  launch_teams<MeasurePoints>(device, {{points_m.data(), int(points_m.size()), measured.data()}});
  const auto [corners_m, floor_m] = measured.read(0);
  const Box box_m(corners_m.col(0), corners_m.col(1));
  if (box_m.isEmpty()) return {CellSet({}, device)};
  if (!(box_m.sizes().maxCoeff() <= kMaxSceneSpanM)) {
    throw FrameError("what the masks mark is {:.1f} m across; the limit is {:g} m (do they include the room?)",
                     box_m.sizes().maxCoeff(), kMaxSceneSpanM);
  }

  const Vec3i margin = Vec3i::Constant(4 * Flood::kUnmeasuredReachBlocks);
  const BlockTable table = BlockTable::around(cell_at(box_m.min()) - margin, cell_at(box_m.max()) + margin);
  Buffer<int> stamps(device, table.size(), Flood::kUnreached), queue(device, table.size()), counts(device, 2, 0);
  Buffer<std::uint64_t> masks(device, table.size(), 0);
  const Flood flood{table, stamps.data(), queue.data(), counts.data()};
  launch(device, points_m.size(), SeedFlood{flood, points_m.data()});
  for (int done = 0;;) {
    const std::vector<int> so_far = counts.download();
    if (so_far[1] > kMaxCells) {
      throw FrameError("the subject fills more than {:.0f} cubic metres, the limit (do the masks include the room?)",
                       kMaxCells * kCellM * square(kCellM));
    }
    const std::int64_t ring = so_far[0] - done;
    if (ring == 0) return {{table, std::move(masks)}, floor_m};
    Buffer<CellState> states(device, 64 * ring);
    launch(device, 16 * ring, CarveCells{views, table, queue.data() + done, states.data()});
    launch(device, ring, SpreadFlood{flood, queue.data() + done, states.data(), masks.data()});
    done = so_far[0];
  }
}

}  // namespace vrecon
