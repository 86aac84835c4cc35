#include "geometry/cube_cases.hpp"

#include <algorithm>
#include <span>
#include <vector>
#include <vrecon/core/types.hpp>

namespace vrecon {
namespace {

using Triangle = std::array<CubeEdge, 3>;
using Segment = std::pair<CubeEdge, CubeEdge>;  ///< Runs across a face, from one edge to another.

Vec3 midpoint(const CubeEdge& edge) { return cube_corner(edge.corner).cast<float>() + 0.5f * Vec3::Unit(edge.axis); }

/// Returns whether two edges lie on one face of the cube, which is so if they share a coordinate of 0 or 1.
bool share_a_face(const CubeEdge& a, const CubeEdge& b) {
  return (midpoint(a).array() == midpoint(b).array() && midpoint(a).array() != 0.5f).any();
}

/// Returns the segments in which the surface meets the six faces, where bit i of `inside` is set if corner i is inside.
/// If a face has just two opposite corners inside, they are joined, so that thin sheets stay whole.
std::vector<Segment> outline(unsigned inside) {
  std::vector<Segment> segments;
  for (unsigned face = 0; face < 6; ++face) {
    // The face's corners are listed anticlockwise as seen from outside. `u` and `v` are the bits of its two axes.
    const unsigned axis = face / 2;
    const unsigned base = (face % 2) << axis;
    const unsigned u = 1U << ((axis + 1) % 3), v = 1U << ((axis + 2) % 3);
    std::array<unsigned, 4> ring = {base, base | u, base | u | v, base | v};
    if (face % 2 == 0) std::ranges::reverse(ring);
    const auto is_inside = [&](int i) { return (inside >> ring[i % 4] & 1U) != 0; };
    const auto side = [&](int i) {
      const unsigned a = ring[i % 4], b = ring[(i + 1) % 4];
      const unsigned axis_bit = a ^ b;  // 1, 2 or 4; half of it is the axis.
      return CubeEdge{.corner = std::uint8_t(a & b), .axis = std::uint8_t(axis_bit / 2)};
    };
    // Each run of outside corners is cut off by a segment between the sides where the ring leaves and enters the solid.
    for (int leave = 0; leave < 4; ++leave) {
      if (!is_inside(leave) || is_inside(leave + 1)) continue;
      int enter = leave + 1;
      while (!is_inside(enter + 1)) ++enter;
      segments.emplace_back(side(enter), side(leave));
    }
  }
  return segments;
}

struct Triangulation {
  float cost = 0;
  std::vector<Triangle> triangles;
};

/// Returns the triangulation of a loop of at most 7 vertices that has the shortest diagonals, by trying all of them.
Triangulation triangulate(std::span<const CubeEdge> loop) {
  constexpr float kDiagonalInFaceCost = 100;  // Exceeds any sum of lengths, which rules such diagonals out.
  constexpr float kTieTolerance = 1e-4f;      // Of equal costs the first wins, whatever their rounding.
  if (loop.size() < 3) return {};
  Triangulation best{.cost = 1e9f};
  for (std::size_t apex = 1; apex + 1 < loop.size(); ++apex) {
    // The side that closes the loop forms a triangle with the apex, which leaves a smaller loop on each side.
    Triangulation candidate{.triangles = {{loop.front(), loop[apex], loop.back()}}};
    for (const std::span<const CubeEdge> part : {loop.first(apex + 1), loop.subspan(apex)}) {
      if (part.size() < 3) continue;
      const Triangulation rest = triangulate(part);
      candidate.cost += rest.cost + (midpoint(part.front()) - midpoint(part.back())).norm();
      if (share_a_face(part.front(), part.back())) candidate.cost += kDiagonalInFaceCost;
      candidate.triangles.insert(candidate.triangles.end(), rest.triangles.begin(), rest.triangles.end());
    }
    if (candidate.cost < best.cost - kTieTolerance) best = candidate;
  }
  return best;
}

/// Chains the outline's segments into closed loops, and triangulates each.
CubeCase make_case(unsigned inside) {
  CubeCase result;
  std::vector<Segment> segments = outline(inside);
  while (!segments.empty()) {
    std::vector<CubeEdge> loop;
    for (auto segment = segments.begin(); segment != segments.end();) {
      loop.push_back(segment->second);
      segments.erase(segment);
      segment = std::ranges::find(segments, loop.back(), &Segment::first);
    }
    for (const Triangle& triangle : triangulate(loop).triangles) result.triangles.at(result.count++) = triangle;
  }
  return result;
}

}  // namespace

const std::array<CubeCase, 256>& cube_cases() {
  static const std::array<CubeCase, 256> cases = [] {
    std::array<CubeCase, 256> all;
    for (unsigned inside = 0; inside < 256; ++inside) all[inside] = make_case(inside);
    return all;
  }();
  return cases;
}

}  // namespace vrecon
