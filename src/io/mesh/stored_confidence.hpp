#pragma once

#include <span>
#include <vrecon/core/files.hpp>
#include <vrecon/core/types.hpp>

/// Assimp reads the meshes, but leaves out vertex properties that it has no name for. These fetch the confidence from a
/// file that Assimp has accepted. They return none if the file has none that belongs to those vertices.
namespace vrecon {

std::vector<float> read_ply_confidence(const Path& path, std::size_t vertex_count);

/// Assimp reorders a glTF's vertices, so they are looked up by their positions.
std::vector<float> read_glb_confidence(const Path& path, std::span<const Vec3> vertices);

}  // namespace vrecon
