#include "geometry/cube_cases.hpp"

#include <algorithm>
#include <span>
#include <vector>
#include <vrecon/core/types.hpp>

namespace vrecon {
namespace {

using Triangle = std::array<CubeEdge, 3>;
using Segment = std::pair<CubeEdge, CubeEdge>;

Vec3 midpoint(const CubeEdge& edge) { return cube_corner(edge.corner).cast<float>() + 0.5f * Vec3::Unit(edge.axis); }

bool share_a_face(const CubeEdge& a, const CubeEdge& b) {
  return (midpoint(a).array() == midpoint(b).array() && midpoint(a).array() != 0.5f).any();
}

/// The surface's outline on the six faces. Where two opposite corners of a face are inside, they are joined, so that
/// thin sheets stay whole.
std::vector<Segment> outline(unsigned inside) {
  std::vector<Segment> segments;
  for (unsigned face = 0; face < 6; ++face) {
    const unsigned axis = face / 2, base = (face % 2) << axis, u = 1U << (axis + 1) % 3, v = 1U << (axis + 2) % 3;
    std::array<unsigned, 4> ring = {base, base | u, base | u | v, base | v};  // Anticlockwise from outside.
    if (face % 2 == 0) std::ranges::reverse(ring);
    const auto is_inside = [&](int i) { return (inside >> ring[i % 4] & 1U) != 0; };
    const auto side = [&](int i) {
      const unsigned a = ring[i % 4], b = ring[(i + 1) % 4];
      return CubeEdge{std::uint8_t(a & b), std::uint8_t((a ^ b) / 2)};
    };
    for (int leave = 0; leave < 4; ++leave) {
      if (!is_inside(leave) || is_inside(leave + 1)) continue;
      int enter = leave + 1;
      while (!is_inside(enter + 1)) ++enter;
      segments.emplace_back(side(enter), side(leave));
    }
  }
  return segments;
}

struct Filling {
  float cost = 0;
  std::vector<Triangle> triangles;
};

/// The triangles with the shortest sides that fill a loop of at most 7 edges.
Filling fill(std::span<const CubeEdge> loop) {
  if (loop.size() < 3) return {};
  Filling best{1e9f, {}};
  for (std::size_t apex = 1; apex + 1 < loop.size(); ++apex) {
    Filling filling{0, {{loop.front(), loop[apex], loop.back()}}};
    for (const std::span<const CubeEdge> part : {loop.first(apex + 1), loop.subspan(apex)}) {
      if (part.size() < 3) continue;
      const Filling rest = fill(part);
      filling.cost += rest.cost + (midpoint(part.front()) - midpoint(part.back())).norm();
      if (share_a_face(part.front(), part.back())) filling.cost += 100;
      filling.triangles.insert(filling.triangles.end(), rest.triangles.begin(), rest.triangles.end());
    }
    if (filling.cost < best.cost - 1e-4f) best = filling;
  }
  return best;
}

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
    for (const Triangle& triangle : fill(loop).triangles) result.triangles.at(result.count++) = triangle;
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
