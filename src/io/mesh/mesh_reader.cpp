#include <assimp/postprocess.h>
#include <assimp/scene.h>

#include <algorithm>
#include <assimp/Importer.hpp>
#include <map>
#include <numeric>
#include <vrecon/core/error.hpp>
#include <vrecon/core/light.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/io/mesh_file.hpp>

#include "io/mesh/own_meshes.hpp"
#include "io/mesh/stored_confidence.hpp"

namespace vrecon {
namespace {

/// Makes one vertex of all that have the same position and colour. The vertices keep their order. Returns which of the
/// faces still have three corners, and are kept.
std::vector<std::uint8_t> weld(Mesh& mesh) {
  const auto key_of = [&](int v) {
    const Vec3& position = mesh.vertices[v];
    return std::tuple(position.x(), position.y(), position.z(), mesh.colors.empty() ? Rgb{} : mesh.colors[v]);
  };
  std::vector<int> order(mesh.vertices.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, key_of);
  std::vector<int> first_equal(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    const bool repeats = i > 0 && key_of(order[i]) == key_of(order[i - 1]);
    first_equal[order[i]] = repeats ? first_equal[order[i - 1]] : order[i];
  }
  std::vector<std::uint8_t> has_three_corners;
  for (Vec3i& face : mesh.faces) {
    for (int& v : face) v = first_equal[v];
    has_three_corners.push_back(std::uint8_t(face[0] != face[1] && face[1] != face[2] && face[2] != face[0]));
  }
  mesh = select_faces(mesh, has_three_corners);
  return has_three_corners;
}

/// Converts the triangles of one of Assimp's meshes. `path` is for errors, and tells how the colours are encoded.
Mesh convert_part(const aiMesh& source, const Path& path) {
  Mesh part;
  for (const aiVector3D& p : std::span(source.mVertices, source.mNumVertices)) {
    part.vertices.emplace_back(p.x, p.y, p.z);
    if (!part.vertices.back().allFinite()) throw Error("{} has a vertex that is not a finite number", path.string());
  }
  if (source.HasVertexColors(0)) {
    const bool is_linear = extension_of(path).starts_with(".gl");  // Only glTF's vertex colours are linear.
    for (const aiColor4D& c : std::span(source.mColors[0], source.mNumVertices))
      part.colors.push_back(is_linear ? srgb_from_linear({c.r, c.g, c.b}) : to_rgb(255 * Vec3(c.r, c.g, c.b)));
  }
  for (const aiFace& face : std::span(source.mFaces, source.mNumFaces)) {
    if (face.mNumIndices == 3)
      part.faces.emplace_back(int(face.mIndices[0]), int(face.mIndices[1]), int(face.mIndices[2]));
  }
  return part;
}

/// Returns the mesh of a file. If `uvs` is given, it gets the texture coordinates of each face's corners, provided that
/// the file has a single part with some.
Mesh read_with_assimp(Assimp::Importer& importer, const Path& path, std::vector<CornerUvs>* uvs) {
  const aiScene* scene = importer.ReadFile(
      path.string(), aiProcess_ValidateDataStructure | aiProcess_Triangulate | aiProcess_PreTransformVertices);
  if (scene == nullptr) throw Error("cannot read the mesh {}: {}", path.string(), importer.GetErrorString());

  Mesh mesh;
  for (const aiMesh* source : std::span(scene->mMeshes, scene->mNumMeshes)) append(mesh, convert_part(*source, path));
  if (mesh.colors.size() != mesh.vertices.size()) mesh.colors.clear();
  const std::vector<Vec3i> given_faces = mesh.faces;
  // Only PLY and OFF come with their vertices shared. Assimp splits an OBJ's at every corner, STL stores each triangle
  // by itself, and glTF splits them at a texture's seams.
  const std::string extension = extension_of(path);
  const std::vector<std::uint8_t> kept =
      extension != ".ply" && extension != ".off" ? weld(mesh) : std::vector<std::uint8_t>();
  if (extension == ".ply") mesh.confidence = read_ply_confidence(path, mesh.vertices.size());
  if (extension == ".glb") mesh.confidence = read_glb_confidence(path, mesh.vertices);
  if (mesh.faces.empty()) throw Error("{} has no triangles; expected a mesh", path.string());

  if (uvs == nullptr || scene->mNumMeshes != 1 || !scene->mMeshes[0]->HasTextureCoords(0)) return mesh;
  if (extension == ".ply") *uvs = read_ply_uvs(path, mesh.faces.size());
  for (std::size_t f = 0; f < kept.size(); ++f) {
    if (kept[f] == 0) continue;
    CornerUvs& corners = uvs->emplace_back();
    for (int k = 0; k < 3; ++k) {
      const aiVector3D& uv = scene->mMeshes[0]->mTextureCoords[0][given_faces[f][k]];
      corners[k] = {uv.x, uv.y};
    }
  }
  return mesh;
}

}  // namespace

const std::vector<std::string>& mesh_extensions() {
  static const std::vector<std::string> extensions = {".ply", ".obj", ".stl", ".off", ".glb", ".gltf"};
  return extensions;
}

Mesh read_mesh(const Path& path) {
  Assimp::Importer importer;
  return read_with_assimp(importer, path, nullptr);
}

TexturedMesh read_own_mesh(const Path& path) {
  std::vector<CornerUvs> uvs;
  Assimp::Importer importer;
  TexturedMesh result{.mesh = extension_of(path) == ".usda" ? read_usd_frame(path, uvs)
                                                            : read_with_assimp(importer, path, &uvs)};
  if (uvs.empty()) return result;

  Texture& texture = result.texture;
  const aiScene* scene = importer.GetScene();
  if (scene != nullptr && scene->HasTextures()) {
    const aiTexture& jpeg = *scene->mTextures[0];
    texture.image = decode_color({reinterpret_cast<const char*>(jpeg.pcData), jpeg.mWidth}, path);
  } else {
    texture.image = read_color(Path(path).replace_extension(".jpg"));
  }
  std::map<std::tuple<int, float, float>, int> numbers;
  for (std::size_t f = 0; f < uvs.size(); ++f) {
    Vec3i& face = texture.faces.emplace_back();
    for (int k = 0; k < 3; ++k) {
      const Vec2 uv(clamp(uvs[f][k].x(), 0, 1), clamp(1 - uvs[f][k].y(), 0, 1));
      const auto [known, is_new] = numbers.try_emplace({result.mesh.faces[f][k], uv.x(), uv.y()}, int(numbers.size()));
      if (is_new) texture.uvs.push_back(uv);
      face[k] = known->second;
    }
  }
  return result;
}

}  // namespace vrecon
