#pragma once

#include <assimp/postprocess.h>
#include <assimp/scene.h>

#include <assimp/Importer.hpp>
#include <span>
#include <vrecon/core/error.hpp>
#include <vrecon/core/files.hpp>

namespace vrecon {

/// A file as Assimp imports it, together with the importer that owns its memory.
class AssimpScene {
 public:
  /// `steps` are aiPostProcessSteps. Throws if the file cannot be read.
  AssimpScene(const Path& path, unsigned steps) : scene_(importer_.ReadFile(path.string(), steps)) {
    if (scene_ == nullptr) throw Error("cannot read {}: {}", path.string(), importer_.GetErrorString());
  }
  const aiScene* operator->() const { return scene_; }

 private:
  Assimp::Importer importer_;
  const aiScene* scene_;
};

}  // namespace vrecon
