#pragma once

#include <vrecon/core/files.hpp>
#include <vrecon/core/mesh.hpp>

namespace vrecon {

/// The kinds of file that read_mesh is known to read.
const std::vector<std::string>& mesh_extensions();

/// All triangles of a file, with vertex colours where every part has them. Throws if there are none.
Mesh read_mesh(const Path& path);

/// Binary PLY: x y z, then red green blue and confidence if the mesh has them.
/// An `origin_m` other than zero is added to every vertex, and x y z are then written as doubles.
void write_ply(const Path& path, const Mesh& mesh, const Eigen::Vector3d& origin_m = Eigen::Vector3d::Zero());

/// Whether write_ply wrote this file.
bool is_own_ply(const Path& path);

}  // namespace vrecon
