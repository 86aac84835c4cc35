#include <assimp/postprocess.h>
#include <assimp/scene.h>

#include <assimp/Importer.hpp>
#include <vrecon/core/error.hpp>
#include <vrecon/core/light.hpp>
#include <vrecon/io/mesh_file.hpp>

namespace vrecon {

const std::vector<std::string>& mesh_extensions() {
  static const std::vector<std::string> extensions = {".ply", ".obj", ".stl", ".off", ".glb", ".gltf"};
  return extensions;
}

Mesh read_mesh(const Path& path) {
  Assimp::Importer importer;
  const aiScene* scene = importer.ReadFile(
      path.string(), aiProcess_ValidateDataStructure | aiProcess_Triangulate | aiProcess_PreTransformVertices);
  if (scene == nullptr) throw Error("cannot read the mesh {}: {}", path.string(), importer.GetErrorString());

  const bool linear = extension_of(path).starts_with(".gl");  // As glTF's vertex colours are.
  Mesh mesh;
  for (const aiMesh* source : std::span(scene->mMeshes, scene->mNumMeshes)) {
    Mesh part;
    for (const aiVector3D& p : std::span(source->mVertices, source->mNumVertices)) {
      if (!part.vertices.emplace_back(p.x, p.y, p.z).allFinite())
        throw Error("{} has a vertex that is not a finite number", path.string());
    }
    if (source->HasVertexColors(0)) {
      for (const aiColor4D& c : std::span(source->mColors[0], source->mNumVertices))
        part.colors.push_back(linear ? srgb_from_linear({c.r, c.g, c.b}) : to_rgb(255 * Vec3(c.r, c.g, c.b)));
    }
    for (const aiFace& face : std::span(source->mFaces, source->mNumFaces)) {
      if (face.mNumIndices == 3)
        part.faces.emplace_back(int(face.mIndices[0]), int(face.mIndices[1]), int(face.mIndices[2]));
    }
    append(mesh, part);
  }
  if (mesh.colors.size() != mesh.vertices.size()) mesh.colors.clear();
  if (mesh.faces.empty()) throw Error("{} has no triangles; expected a mesh", path.string());
  return mesh;
}

}  // namespace vrecon
