#pragma once

#include <functional>
#include <optional>
#include <vrecon/core/files.hpp>
#include <vrecon/io/mesh_file.hpp>
#include <vrecon/io/take_file.hpp>

/// The bytes of each kind of mesh file. The texture may be empty. If it is not, `image_name` and `material_name` are
/// the names of the .jpg and .mtl files that will lie beside the mesh.
namespace vrecon {

std::string encode_obj(const Mesh& mesh, const Texture& texture, const std::string& material_name);
std::string encode_mtl(const std::string& image_name);
std::string encode_glb(const Mesh& mesh, const Texture& texture, const Eigen::Matrix3f& gltf_from_world);

/// Returns one GLB that plays the frames which `next_frame` gives, none of which may be empty; or no bytes if it gives
/// none. glTF cannot animate a texture or a topology, so each frame is a node, whose scale is 0 at all other times.
std::string encode_animated_glb(const TakeInfo& info, const std::function<std::optional<TakeFrame>()>& next_frame);

/// Returns the attribute _CONFIDENCE, which Assimp leaves out, or none if the file has none for these vertices. Assimp
/// reorders them, so they are looked up by their positions.
std::vector<float> read_glb_confidence(const Path& path, std::span<const Vec3> vertices);

std::string encode_marked_jpeg(const Image<Rgb>& image);

inline constexpr const char* kBlenderScript = "open_in_blender.py";
inline constexpr const char* kSoundFile = "take.wav";

/// What Blender's importers do not read from a GLB or a USD stage.
struct BlenderScene {
  std::string file;
  float fps = 30;
  std::int64_t first = 0, last = 0;               ///< The frames that it has in Blender.
  std::vector<std::array<std::int64_t, 2>> gaps;  ///< Each is a first frame without a mesh, and the next with one.
  std::string sound;                              ///< The file, if there is one, starts at `first`.
};

/// Returns tools/open_in_blender.py, filled in for a scene in the folder `out`.
FileContents encode_blender_script(const Path& out, const BlenderScene& scene);

}  // namespace vrecon
