#pragma once

#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// Viewers look at faces first, so a head's edges and texels are made this many times as fine as the rest.
inline constexpr float kHeadDetail = 2;

/// Returns the middles of the heads on a mesh of people, however they stand or lie. A head is recognised as a ball
/// about 18 cm across, so a real ball of that size counts too.
std::vector<Vec3> find_heads(const Mesh& mesh);

/// Returns, for each head, the faces that lie on it.
std::vector<std::vector<int>> faces_of_each_head(const Mesh& mesh);

/// Returns 1 for each face that lies on a head, and 0 for the others.
std::vector<std::uint8_t> faces_on_heads(const Mesh& mesh);

}  // namespace vrecon
