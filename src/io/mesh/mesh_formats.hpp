#pragma once

#include <vrecon/io/mesh_file.hpp>

/// These return the bytes of each kind of mesh file. The texture may be empty. If it is not, `image_name` and
/// `material_name` are the names of the .jpg and .mtl files that will lie beside the mesh.
namespace vrecon {

std::string encode_ply(const Mesh& mesh, const Eigen::Vector3d& origin_m, const Texture& texture,
                       const std::string& image_name);
std::string encode_obj(const Mesh& mesh, const Texture& texture, const std::string& material_name);
std::string encode_mtl(const std::string& image_name);
std::string encode_glb(const Mesh& mesh, const Texture& texture, const Eigen::Matrix3f& gltf_from_world);

/// Returns the image as a JPEG that has kOwnMark in a comment.
std::string encode_marked_jpeg(const Image<Rgb>& image);

}  // namespace vrecon
