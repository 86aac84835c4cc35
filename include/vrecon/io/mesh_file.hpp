#pragma once

#include <vrecon/core/files.hpp>
#include <vrecon/geometry/mesh.hpp>
#include <vrecon/geometry/texture.hpp>

namespace vrecon {

/// Returns the extensions of the files that read_mesh is known to read.
const std::vector<std::string>& mesh_extensions();

/// Returns all triangles of a file over shared vertices, with colours where every part has them, and with the
/// confidence that a PLY or GLB holds. Throws if there are no triangles.
Mesh read_mesh(const Path& path);

/// Writes a binary PLY whose vertices have x y z, then red green blue and confidence if the mesh has them.
/// An `origin_m` other than zero is added to every vertex, and x y z are then written as doubles.
void write_ply(const Path& path, const Mesh& mesh, const Eigen::Vector3d& origin_m = Eigen::Vector3d::Zero());

/// Writes .ply, .obj or .glb (docs/export.md). With a texture, PLY and OBJ get a .jpg of the same name beside them, and
/// OBJ an .mtl. GLB is turned so that `up` is +Y. Returns the files that it wrote.
std::vector<Path> write_mesh(const Path& path, const Mesh& mesh, const Texture& texture = {},
                             const Vec3& up = Vec3::UnitY());

/// Returns the files that write_mesh would write, with the mesh itself last.
std::vector<FileContents> encode_mesh(const Path& path, const Mesh& mesh, const Texture& texture = {},
                                      const Vec3& up = Vec3::UnitY());

/// Every mesh, texture and page that vrecon writes has these words near its beginning.
inline constexpr std::string_view kOwnMark = "made by vrecon";

/// Returns whether a file has that mark, and so may be overwritten.
bool has_own_mark(const Path& path);

}  // namespace vrecon
