#include "io/photos/photo_poses.hpp"

#include <algorithm>
#include <vrecon/core/error.hpp>

namespace vrecon {
namespace {

namespace fs = std::filesystem;

bool is_colmap_model(const Path& folder) { return exists(folder / "images.bin") || exists(folder / "images.txt"); }

/// Returns sparse/ if that is a model itself, and otherwise the models sparse/0, sparse/1 and so on.
std::vector<Path> list_colmap_models(const Path& sparse) {
  if (is_colmap_model(sparse)) return {sparse};
  if (!fs::is_directory(sparse)) return {};
  std::vector<Path> models;
  for (const Path& model : fs::directory_iterator(sparse)) {
    const bool is_numbered = model.filename().string().find_first_not_of("0123456789") == std::string::npos;
    if (is_numbered && is_colmap_model(model)) models.push_back(model);
  }
  std::ranges::sort(models);
  return models;
}

/// Reads the model that has the most photos. COLMAP makes several when it cannot join all the photos, and each has a
/// frame and a scale of its own.
Poses read_largest_model(const std::vector<Path>& models, const Path& images) {
  Poses poses;
  for (const Path& model : models) {
    std::vector<PosedFile> files;
    for (const PosedCamera& camera : read_colmap(model)) {
      files.push_back({.camera = camera, .photo = images / camera.name});
      poses.reason_by_photo[files.back().photo.lexically_normal()] =
          fmt::format("in sparse/{}, which COLMAP could not join to its largest model", model.filename().string());
    }
    if (files.size() > poses.files.size()) poses.files = std::move(files);
  }
  return poses;
}

}  // namespace

Poses read_poses(const Path& folder) {
  if (!fs::is_directory(folder)) throw Error("{} is not a folder; expected a photo capture", folder.string());
  if (const std::vector<Path> models = list_colmap_models(folder / "sparse"); !models.empty())
    return read_largest_model(models, folder / "images");
  for (const char* name : {"transforms.json", "transforms_train.json"}) {
    if (exists(folder / name)) return {.files = read_transforms(folder / name)};
  }
  if (const Path llff = folder / "poses_bounds.npy"; exists(llff)) return {.files = read_llff(llff)};
  throw Error(
      "{} has no poses; expected a COLMAP model in sparse/ or sparse/0/, a transforms.json or a poses_bounds.npy",
      folder.string());
}

}  // namespace vrecon
