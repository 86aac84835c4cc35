#pragma once

#include <vrecon/io/mesh_file.hpp>

/// Reading back, with their textures, the frames that vrecon-fuse has written.
namespace vrecon {

struct TexturedMesh {
  Mesh mesh;
  Texture texture;  ///< It is empty if the frame has none.
};

/// Reads a frame's .ply, .obj, .glb or .usda, and the .jpg beside it. The mesh has the file's own axes.
TexturedMesh read_own_mesh(const Path& path);

/// These are the texture coordinates of a face's corners, from the image's bottom left corner as files have them.
using CornerUvs = std::array<Vec2, 3>;

/// Assimp keeps only one texture coordinate for each vertex of a PLY. This returns those of each face.
std::vector<CornerUvs> read_ply_uvs(const Path& path, std::size_t face_count);

/// Reads a clip that holds one frame. It is no parser of USD at large.
Mesh read_usd_frame(const Path& path, std::vector<CornerUvs>& uvs);

}  // namespace vrecon
