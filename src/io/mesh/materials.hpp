#pragma once

#include <vrecon/io/mesh_file.hpp>

#include "io/ply/ply_format.hpp"

namespace vrecon {

/// What an image shows beyond its edges.
enum class Wrap : std::uint8_t { kRepeat, kMirror, kClamp };

struct Material {
  std::string image;            ///< As the mesh file names it. Empty for a plain colour.
  std::string_view embedded;    ///< The image's bytes, if the mesh file holds them.
  Rgb color = {180, 180, 180};  ///< Stands in for a missing image.
  std::array<Wrap, 2> wrap = {Wrap::kRepeat, Wrap::kRepeat};
};

inline Warning missing_texture_warning(const Path& mesh_file, std::string_view reason) {
  return {WarningCode::kNoTexture, fmt::format("{} lacks a texture: {}", mesh_file.string(), reason)};
}

/// Reads the images of the mesh file `path`, and gives the mesh one atlas of them all, if any can be read. There is a
/// mapping for each face, or none at all.
TexturedMesh with_texture(Mesh mesh, std::vector<FaceMapping> mappings, std::span<const Material> materials,
                          const Path& path);

}  // namespace vrecon
