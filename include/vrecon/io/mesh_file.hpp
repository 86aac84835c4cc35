#pragma once

#include <vrecon/core/names.hpp>
#include <vrecon/core/warning.hpp>
#include <vrecon/geometry/texture.hpp>
#include <vrecon/io/ply_file.hpp>

namespace vrecon {

/// docs/export.md describes the formats. kTake is one small file of tracked meshes, with a video texture and sound.
enum class MeshFormat : std::uint8_t { kPly, kObj, kGlb, kUsd, kTake };

inline constexpr Names<MeshFormat, 5> kMeshFormatNames = {{{"ply", MeshFormat::kPly},
                                                           {"obj", MeshFormat::kObj},
                                                           {"glb", MeshFormat::kGlb},
                                                           {"usd", MeshFormat::kUsd},
                                                           {"take", MeshFormat::kTake}}};

struct TexturedMesh : Mesh {
  Texture texture;                ///< Empty unless the file has an image that can be read.
  std::vector<Warning> warnings;  ///< One for each image that is missing or damaged.
};

/// Returns the extensions of the files that read_mesh is known to read.
const std::vector<std::string>& mesh_extensions();

/// Returns all triangles of a file over shared vertices, with colours where every part has them, and with the
/// confidence that a PLY or GLB holds. Throws if there are no triangles.
///
/// The texture is the base colour's image, in the file or beside it, and is not multiplied by the material's colour.
/// Several materials, and images that repeat, are laid out in one atlas of at most kMostTexturePx a side. In it, a
/// material without an image has its plain colour.
TexturedMesh read_mesh(const Path& path);

/// Returns the same mesh, and opens no image.
Mesh read_mesh_without_texture(const Path& path);

/// Writes .ply, .obj or .glb (docs/export.md). With a texture, PLY and OBJ get a .jpg of the same name beside them, and
/// OBJ an .mtl. GLB is turned so that `up` is +Y. Returns the files that it wrote.
std::vector<Path> write_mesh(const Path& path, const Mesh& mesh, const Texture& texture = {},
                             const Vec3& up = Vec3::UnitY());

/// Returns the files that write_mesh would write, with the mesh itself last.
std::vector<FileContents> encode_mesh(const Path& path, const Mesh& mesh, const Texture& texture = {},
                                      const Vec3& up = Vec3::UnitY());

}  // namespace vrecon
