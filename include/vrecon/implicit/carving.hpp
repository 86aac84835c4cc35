#pragma once

#include <vrecon/implicit/cells.hpp>
#include <vrecon/sensor/depth_map.hpp>

namespace vrecon {

inline constexpr float kMaxSceneSpanM = 12;  ///< Of everything measured in a frame, along each axis.
inline constexpr int kMaxCells = 500000;     ///< 4 cubic metres that no camera sees through: about 20 people.

enum class CellState : std::uint8_t {
  kEmpty,
  kPossible,
  kUnmeasured,  ///< Inside two outlines, and on a hole in the depth: dark hair or cloth may be here.
};

/// Decides which cells of some blocks the cameras leave room for the subject in. Space that a camera saw through is
/// empty. So is space outside a mask, unless another camera measured a surface there. Outside its image a camera has
/// no say.
struct CarveCells {
  DepthViews views;
  const Vec3i* blocks = nullptr;
  CellState* states = nullptr;  ///< 64 for each block.

  VRECON_HOST_DEVICE Vec3i cell(std::int64_t i) const {
    return 4 * blocks[i / 64] + Vec3i(int(i & 3), int((i >> 2) & 3), int((i >> 4) & 3));
  }

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const Vec3 center_m = cell_center_m(cell(i));
    int outlines = 0;
    bool outside = false, measured = false, hole = false;
    states[i] = CellState::kEmpty;
    for (int v = 0; v < views.count; ++v) {
      const Vec3 seen = views.all[v].crop.locate(center_m);
      if (seen.z() == 0) continue;
      const int x = round_int(seen.x()), y = round_int(seen.y());
      const float free_m = views.all[v].free_m(x, y);
      if (free_m < kFar && seen.z() < free_m - kFreeMarginM) return;
      outside = outside || free_m == kFar;
      outlines += free_m < kFar ? 1 : 0;
      hole = hole || free_m == 0;
      measured = measured || fabsf(views.all[v].depth_m(x, y) - seen.z()) < kFreeMarginM;
    }
    if (outlines == 0 || (outside && !measured)) return;
    states[i] = hole && outlines >= 2 ? CellState::kUnmeasured : CellState::kPossible;
  }
};

/// The cells that may hold the subject: those that CarveCells leaves, up to about 35 cm from `points_m`, and further
/// through unmeasured space. Throws a FrameError beyond the limits above.
CellSet carve(std::span<const DepthMap> maps, std::span<const Vec3> points_m);

}  // namespace vrecon
