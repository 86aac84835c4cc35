#pragma once

#include <vrecon/geometry/texture.hpp>
#include <vrecon/io/ply_file.hpp>

namespace vrecon {

/// The texture may be empty. Otherwise `image_name` is the file that will lie beside the mesh.
std::string encode_ply(const Mesh& mesh, const Eigen::Vector3d& origin_m, const Texture& texture,
                       const std::string& image_name);

/// Where a face lies in the image of its material.
struct FaceMapping {
  std::array<Vec2, 3> uvs = {Vec2::Zero(), Vec2::Zero(), Vec2::Zero()};  ///< From the bottom left, as files have them.
  int material = 0;
};

struct PlyMesh {
  Mesh mesh;
  std::vector<FaceMapping> mappings;  ///< One for each face, or none. A material is an index into `images`, or -1.
  std::vector<std::string> images;    ///< The names in the TextureFile comments.
  bool has_vertex_uvs = false;        ///< Vertices are then repeated along the texture's seams.
};

/// Decodes ASCII or binary of either byte order, and splits polygons and strips into triangles. Throws an Error if the
/// bytes are damaged or cut off.
PlyMesh decode_ply(std::string_view bytes);

}  // namespace vrecon
