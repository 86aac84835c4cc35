#pragma once

#include <vrecon/io/mesh_file.hpp>

/// The bytes of each kind of mesh file. A texture may be empty; the names are those of the files beside it.
namespace vrecon {

std::string encode_ply(const Mesh& mesh, const Eigen::Vector3d& origin_m, const Texture& texture,
                       const std::string& image_name);
std::string encode_obj(const Mesh& mesh, const Texture& texture, const std::string& material_name);
std::string encode_mtl(const std::string& image_name);
std::string encode_glb(const Mesh& mesh, const Texture& texture, const Eigen::Matrix3f& turn);

/// A JPEG with kOwnMark.
std::string encode_texture(const Texture& texture);

}  // namespace vrecon
