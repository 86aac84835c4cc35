#pragma once

#include <array>
#include <cstdint>

namespace vrecon {

/// An edge of the unit cube, which runs from a corner (numbered as in cube_corner) in the positive direction of an
/// axis.
struct CubeEdge {
  std::uint8_t corner = 0, axis = 0;

  bool operator==(const CubeEdge&) const = default;
};

/// The triangles that marching cubes puts in one cube. Each of their vertices lies on an edge of the cube.
struct CubeCase {
  int count = 0;
  std::array<std::array<CubeEdge, 3>, 5> triangles{};
};

/// Returns the table of marching cubes, with outward-facing triangles. Bit i of the index is set if corner i is inside.
///
/// The table is computed, so that it has two properties that make the mesh of any volume a manifold. The surface's
/// outline on a face of the cube depends on that face's corners alone, so neighbouring cubes agree. And no triangle has
/// a side that lies in a face of the cube, other than that outline.
const std::array<CubeCase, 256>& cube_cases();

}  // namespace vrecon
