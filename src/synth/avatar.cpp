// Reads skinned glTF avatars, and reduces their skeletons to the joints of motion.hpp.
#include <algorithm>
#include <vrecon/io/images.hpp>

#include "synth/assimp_scene.hpp"
#include "synth/figure.hpp"

namespace vrecon {
namespace {

/// Returns the joint that a bone moves with: its own if it has one, or else that of its nearest ancestor.
int joint_of(const aiNode* bone, const JointNames& names) {
  for (; bone != nullptr; bone = bone->mParent) {
    if (const auto* found = std::ranges::find(names, bone->mName.C_Str()); found != names.end())
      return static_cast<int>(found - names.begin());
  }
  return kHips;
}

/// Returns the colour of the embedded diffuse texture at each vertex, or nothing if the mesh has no such texture.
std::vector<Rgb> texture_colors(const AssimpScene& scene, const aiMesh& mesh, const Path& path) {
  aiString name;
  if (scene->mMaterials[mesh.mMaterialIndex]->GetTexture(aiTextureType_DIFFUSE, 0, &name) != AI_SUCCESS) return {};
  const aiTexture* file = scene->GetEmbeddedTexture(name.C_Str());
  // Assimp marks a compressed image by a height of 0. Its width is then the number of bytes.
  if (file == nullptr || file->mHeight != 0 || !mesh.HasTextureCoords(0)) return {};
  const Image<Rgb> texture = decode_color({reinterpret_cast<const char*>(file->pcData), file->mWidth}, path);
  const auto wrapped = [](float t, int size) { return std::min(int((t - std::floor(t)) * float(size)), size - 1); };
  std::vector<Rgb> colors;
  for (const aiVector3D& uv : std::span(mesh.mTextureCoords[0], mesh.mNumVertices)) {
    colors.push_back(texture(wrapped(uv.x, texture.width), wrapped(1 - uv.y, texture.height)));
  }
  return colors;
}

/// Returns each vertex's skinning weights. Whatever is not on the head, the neck, a hand or a foot counts as cloth.
std::vector<Skin> read_skin(const AssimpScene& scene, const aiMesh& mesh, const JointNames& names) {
  std::vector<Skin> skins(mesh.mNumVertices);
  for (const aiBone* bone : std::span(mesh.mBones, mesh.mNumBones)) {
    const int joint = joint_of(scene->mRootNode->FindNode(bone->mName), names);
    for (const aiVertexWeight& weight : std::span(bone->mWeights, bone->mNumWeights)) {
      skins[weight.mVertexId].weights[joint] += weight.mWeight;
    }
  }
  for (Skin& skin : skins) {
    const bool has_bone = skin.weights.sum() > 0;
    if (!has_bone) skin.weights[kHips] += 1;
    skin.weights /= skin.weights.sum();
    float bare = 0;
    for (const Joint j : {kNeck, kHead, kLeftHand, kRightHand, kLeftFoot, kRightFoot}) bare += skin.weights[j];
    skin.cloth = clamp(1 - bare, 0, 1);
  }
  return skins;
}

/// Reads one of the avatar's meshes. The result has no joint positions.
Figure read_part(const AssimpScene& scene, const aiMesh& mesh, const JointNames& names, const Path& path) {
  Figure part;
  for (const aiVector3D& p : std::span(mesh.mVertices, mesh.mNumVertices)) {
    part.mesh.vertices.emplace_back(p.x, p.y, p.z);
  }
  for (const aiFace& f : std::span(mesh.mFaces, mesh.mNumFaces)) {
    if (f.mNumIndices == 3) part.mesh.faces.emplace_back(int(f.mIndices[0]), int(f.mIndices[1]), int(f.mIndices[2]));
  }
  part.mesh.colors = texture_colors(scene, mesh, path);
  part.skin = read_skin(scene, mesh, names);
  return part;
}

}  // namespace

Figure read_avatar(const Path& path, const JointNames& names) {
  const AssimpScene scene(path, aiProcess_Triangulate);
  Figure figure;
  for (int j = 0; j < kJointCount; ++j) {
    const aiNode* node = scene->mRootNode->FindNode(names[j].c_str());
    if (node == nullptr) throw Error("{} has no joint \"{}\"", path.string(), names[j]);
    aiVector3D position;
    for (; node != nullptr; node = node->mParent) position = node->mTransformation * position;
    figure.joints_m[j] = {position.x, position.y, position.z};
  }
  for (const aiMesh* mesh : std::span(scene->mMeshes, scene->mNumMeshes)) {
    // Lashes and wisps of hair are transparent cards, which a depth camera would see as solid plates.
    if (std::string(scene->mMaterials[mesh->mMaterialIndex]->GetName().C_Str()).ends_with("_opacity")) continue;
    figure.add(read_part(scene, *mesh, names, path));
  }
  if (figure.mesh.colors.size() != figure.mesh.vertices.size()) figure.mesh.colors.clear();
  return figure;
}

}  // namespace vrecon
