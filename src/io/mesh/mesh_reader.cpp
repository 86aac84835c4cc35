#include <assimp/postprocess.h>
#include <assimp/scene.h>

#include <algorithm>
#include <assimp/Importer.hpp>
#include <fstream>
#include <numeric>
#include <vrecon/core/error.hpp>
#include <vrecon/core/light.hpp>

#include "io/mesh/materials.hpp"
#include "io/mesh/mesh_formats.hpp"

namespace vrecon {
namespace {

/// Makes one vertex of all that have the same position and colour, and drops the faces that this collapses.
void weld(Mesh& mesh, std::vector<FaceMapping>& mappings) {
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
  std::size_t kept = 0;
  for (std::size_t f = 0; f < mappings.size(); ++f) {
    if (has_three_corners[f] != 0) mappings[kept++] = mappings[f];
  }
  mappings.resize(kept);
}

/// Checks the mesh, and shares its vertices if the file repeats them.
void finish_reading(Mesh& mesh, std::vector<FaceMapping>& mappings, bool repeats_vertices, const Path& path) {
  if (!std::ranges::all_of(mesh.vertices, [](const Vec3& vertex) { return vertex.allFinite(); }))
    throw Error("{} has a vertex that is not a finite number", path.string());
  if (repeats_vertices) weld(mesh, mappings);
  if (mesh.faces.empty()) throw Error("{} has no triangles; expected a mesh", path.string());
}

TexturedMesh read_ply(const Path& path, bool textured) {
  const std::string bytes = read_file(path);
  PlyMesh ply;
  try {
    ply = decode_ply(bytes);
  } catch (const Error& error) {
    throw Error("cannot read the mesh {}: {}", path.string(), error.what());
  }
  if (!textured) ply.mappings.clear();
  finish_reading(ply.mesh, ply.mappings, ply.has_vertex_uvs, path);
  std::vector<Material> materials(ply.images.size());
  for (std::size_t m = 0; m < materials.size(); ++m) materials[m].image = ply.images[m];
  return with_texture(std::move(ply.mesh), std::move(ply.mappings), materials, path);
}

Rgb convert_color(const aiColor4D& c, bool is_linear) {
  return is_linear ? srgb_from_linear({c.r, c.g, c.b}) : to_rgb(255 * Vec3(c.r, c.g, c.b));
}

Mesh convert_part(const aiMesh& source, bool is_linear) {
  Mesh part;
  for (const aiVector3D& p : std::span(source.mVertices, source.mNumVertices))
    part.vertices.emplace_back(p.x, p.y, p.z);
  if (source.HasVertexColors(0)) {
    for (const aiColor4D& c : std::span(source.mColors[0], source.mNumVertices))
      part.colors.push_back(convert_color(c, is_linear));
  }
  for (const aiFace& face : std::span(source.mFaces, source.mNumFaces)) {
    if (face.mNumIndices == 3)
      part.faces.emplace_back(int(face.mIndices[0]), int(face.mIndices[1]), int(face.mIndices[2]));
  }
  return part;
}

/// Returns a part's material. If that has an image, `uvs` is pointed at the coordinates that go with it.
Material convert_material(const aiScene& scene, const aiMesh& part, bool is_linear, const aiVector3D*& uvs) {
  const aiMaterial& source = *scene.mMaterials[part.mMaterialIndex];
  Material material;
  if (aiColor4D color; source.Get(AI_MATKEY_COLOR_DIFFUSE, color) == AI_SUCCESS)
    material.color = convert_color(color, is_linear);
  aiString name;
  unsigned channel = 0;
  std::array<aiTextureMapMode, 3> modes{};
  source.GetTexture(aiTextureType_DIFFUSE, 0, &name, nullptr, &channel, nullptr, nullptr, modes.data());
  if (name.length == 0 || !part.HasTextureCoords(channel)) return material;
  uvs = part.mTextureCoords[channel];
  material.image = name.C_Str();
  // An embedded image whose height is 0 is a whole file, with its size in the width.
  if (const aiTexture* image = scene.GetEmbeddedTexture(name.C_Str()); image != nullptr && image->mHeight == 0)
    material.embedded = {reinterpret_cast<const char*>(image->pcData), image->mWidth};
  for (int axis = 0; axis < 2; ++axis) {
    if (modes[axis] != aiTextureMapMode_Wrap)
      material.wrap[axis] = modes[axis] == aiTextureMapMode_Mirror ? Wrap::kMirror : Wrap::kClamp;
  }
  return material;
}

/// Assimp passes in silence over an OBJ's file of materials that is not there.
std::optional<Path> find_missing_mtl(const Path& obj) {
  constexpr std::string_view kKey = "mtllib ";
  std::ifstream text(obj);
  for (std::string line; std::getline(text, line) && !line.starts_with("f ");) {
    if (!line.starts_with(kKey)) continue;
    Path file = obj.parent_path() / line.substr(0, line.find_last_not_of(" \r") + 1).erase(0, kKey.size());
    if (std::error_code unusable; !exists(file, unusable)) return file;
  }
  return std::nullopt;
}

TexturedMesh read_with_assimp(const Path& path, bool textured) {
  constexpr unsigned kSteps = aiProcess_ValidateDataStructure | aiProcess_Triangulate | aiProcess_PreTransformVertices;
  Assimp::Importer importer;
  const aiScene* scene = importer.ReadFile(path.string(), textured ? kSteps | aiProcess_TransformUVCoords : kSteps);
  if (scene == nullptr) throw Error("cannot read the mesh {}: {}", path.string(), importer.GetErrorString());

  const std::string extension = extension_of(path);
  const bool is_linear = extension.starts_with(".gl");  // Only glTF's colours are.
  Mesh mesh;
  std::vector<Material> materials;
  std::vector<FaceMapping> mappings;
  for (const aiMesh* source : std::span(scene->mMeshes, scene->mNumMeshes)) {
    const Mesh part = convert_part(*source, is_linear);
    append(mesh, part);
    if (!textured) continue;
    const aiVector3D* uvs = nullptr;
    const Material material = convert_material(*scene, *source, is_linear, uvs);
    const auto looks_alike = [&](const Material& known) {
      return known.image == material.image && known.wrap == material.wrap && (uvs || known.color == material.color);
    };
    const auto index = std::ranges::find_if(materials, looks_alike) - materials.begin();
    if (index == std::ssize(materials)) materials.push_back(material);
    for (const Vec3i& face : part.faces) {
      FaceMapping& mapping = mappings.emplace_back(FaceMapping{.material = int(index)});
      for (int k = 0; uvs != nullptr && k < 3; ++k) mapping.uvs[k] = {uvs[face[k]].x, uvs[face[k]].y};
    }
  }
  if (mesh.colors.size() != mesh.vertices.size()) mesh.colors.clear();
  // Assimp splits an OBJ's vertices at every corner, STL stores each triangle by itself, and glTF splits them at seams.
  finish_reading(mesh, mappings, /*repeats_vertices=*/extension != ".off", path);
  if (extension == ".glb") mesh.confidence = read_glb_confidence(path, mesh.vertices);
  TexturedMesh result = with_texture(std::move(mesh), std::move(mappings), materials, path);
  if (textured && extension == ".obj" && result.texture.empty()) {
    if (const std::optional<Path> mtl = find_missing_mtl(path))
      result.warnings.push_back(missing_texture_warning(path, mtl->string() + " is not there"));
  }
  return result;
}

TexturedMesh read_any_format(const Path& path, bool textured) {
  TexturedMesh mesh = extension_of(path) == ".ply" ? read_ply(path, textured) : read_with_assimp(path, textured);
  // Other programs give that name to other measures, such as a count of views.
  if (!std::ranges::all_of(mesh.confidence, [](float value) { return value >= 0 && value <= 1; })) mesh.confidence = {};
  return mesh;
}

}  // namespace

const std::vector<std::string>& mesh_extensions() {
  static const std::vector<std::string> extensions = {".ply", ".obj", ".stl", ".off", ".glb", ".gltf"};
  return extensions;
}

TexturedMesh read_mesh(const Path& path) { return read_any_format(path, /*textured=*/true); }

Mesh read_mesh_without_texture(const Path& path) { return read_any_format(path, /*textured=*/false); }

}  // namespace vrecon
