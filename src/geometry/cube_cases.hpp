#pragma once

#include <array>
#include <cstdint>

namespace vrecon {

/// An edge of the unit cube runs from a corner (as in cube_corner) along an axis.
struct CubeEdge {
  std::uint8_t corner = 0, axis = 0;

  bool operator==(const CubeEdge&) const = default;
};

struct CubeCase {
  int count = 0;
  std::array<std::array<CubeEdge, 3>, 5> triangles{};
};

/// The triangles for each set of inside corners (bit i is corner i), facing outward.
/// What a cube's face shows depends on that face's corners alone, and no triangle has a side across a face except the
/// surface's own outline there. So any volume gives a manifold mesh.
const std::array<CubeCase, 256>& cube_cases();

}  // namespace vrecon
