#pragma once

#include <vrecon/core/files.hpp>
#include <vrecon/geometry/mesh.hpp>

/// @file
/// What of io/mesh_file.hpp needs only vrecon::core.
namespace vrecon {

/// Writes a binary PLY whose vertices have x y z, then red green blue and confidence if the mesh has them.
/// An `origin_m` other than zero is added to every vertex, and x y z are then written as doubles.
void write_ply(const Path& path, const Mesh& mesh, const Eigen::Vector3d& origin_m = Eigen::Vector3d::Zero());

/// Every mesh, texture and page that vrecon writes has these words near its beginning.
inline constexpr std::string_view kOwnMark = "made by vrecon";

/// Returns whether a file has that mark, and so may be overwritten.
bool has_own_mark(const Path& path);

}  // namespace vrecon
