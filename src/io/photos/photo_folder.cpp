#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <vrecon/core/error.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/io/photo_folder.hpp>

#include "io/photos/photo_poses.hpp"

namespace vrecon {
namespace {

namespace fs = std::filesystem;

/// Reads the capture's COLMAP model or, if it has none, its transforms.json.
std::vector<PosedFile> read_poses(const Path& folder) {
  if (!fs::is_directory(folder)) throw Error("{} is not a folder; expected a photo capture", folder.string());
  for (const Path& model : {folder / "sparse", folder / "sparse" / "0"}) {
    if (!exists(model / "images.bin") && !exists(model / "images.txt")) continue;
    std::vector<PosedFile> files;
    for (const PosedCamera& camera : read_colmap(model))
      files.push_back({.camera = camera, .photo = folder / "images" / camera.name});
    return files;
  }
  for (const char* name : {"transforms.json", "transforms_train.json"}) {
    if (exists(folder / name)) return read_transforms(folder / name);
  }
  throw Error("{} has no poses; expected a COLMAP model in sparse/ or sparse/0/, or a transforms.json",
              folder.string());
}

/// Returns the file that holds a photo's mask. Unless the poses name one, the mask of images/a.jpg is masks/a.jpg.png,
/// masks/a.png or masks/a.jpg, or else the photo's own alpha channel.
Path find_mask(const Path& folder, const PosedFile& file) {
  if (file.mask) return *file.mask;
  Path name = file.photo.lexically_normal().lexically_relative((folder / "images").lexically_normal());
  if (name.empty() || *name.begin() == "..") name = file.camera.name;
  std::vector<std::string> tried;
  for (const Path& mask : {Path(name.string() + ".png"), Path(name).replace_extension(".png"), name}) {
    Path path = folder / "masks" / mask;
    if (path != file.photo && fs::is_regular_file(path)) return path;
    if (std::ranges::count(tried, path.string()) == 0) tried.push_back(path.string());
  }
  if (has_transparency(file.photo)) return file.photo;
  throw Error("{} has no mask; tried {}", file.camera.name, fmt::join(tried, " and "));
}

/// Adds the images in the folder that have no pose to those that the capture leaves out.
void list_unposed(const Path& images, const std::vector<PosedFile>& files, PhotoFolder& capture) {
  if (!fs::is_directory(images)) return;
  const std::set<std::string> extensions = {".jpg", ".jpeg", ".png", ".exr", ".tif", ".tiff"};
  std::set<Path> unposed;
  for (const Path& path : fs::recursive_directory_iterator(images)) {
    if (extensions.contains(extension_of(path)) && !path.filename().string().starts_with('.'))
      unposed.insert(path.lexically_normal());
  }
  for (const PosedFile& file : files) unposed.erase(file.photo.lexically_normal());
  for (const Path& path : unposed) {
    capture.left_out.push_back({path.lexically_relative(images.lexically_normal()).string(), "no pose"});
  }
}

/// Chooses up to kMaxPhotos photos by farthest-point sampling of their viewing directions.
std::vector<bool> spread_widely(const std::vector<PosedFile>& files) {
  constexpr double kAlreadyChosen = 2;  // This is above any cosine.
  const auto forward_of = [&](std::size_t i) -> Eigen::Vector3d {
    return files[i].camera.world_from_camera.linear().col(2);
  };
  std::vector<bool> chosen(files.size());
  std::vector<double> cosine_to_nearest_chosen(files.size(), -1);
  for (int count = 0; count < kMaxPhotos && count < std::ssize(files); ++count) {
    const auto next = std::ranges::min_element(cosine_to_nearest_chosen) - cosine_to_nearest_chosen.begin();
    const Eigen::Vector3d forward = forward_of(next);
    for (std::size_t i = 0; i < files.size(); ++i)
      cosine_to_nearest_chosen[i] = std::max(cosine_to_nearest_chosen[i], forward_of(i).dot(forward));
    cosine_to_nearest_chosen[next] = kAlreadyChosen;
    chosen[next] = true;
  }
  return chosen;
}

}  // namespace

PhotoFolder read_photo_folder(const Path& folder, const Progress& progress) {
  std::vector<PosedFile> files = read_poses(folder);
  if (files.empty()) throw Error("{}: the poses name no photo", folder.string());
  const auto twice = std::ranges::adjacent_find(files, {}, &PosedFile::photo);
  if (twice != files.end()) throw Error("{} has two poses; expected one", twice->camera.name);

  PhotoFolder capture;
  list_unposed(folder / "images", files, capture);
  const Path first = files.front().photo;
  std::erase_if(files, [&](const PosedFile& file) {
    const bool missing = !fs::is_regular_file(file.photo);
    if (missing) capture.left_out.push_back({file.camera.name, "a pose but no file"});
    return missing;
  });
  if (files.empty()) throw Error("none of the photos that have a pose is there; the first is {}", first.string());

  const std::vector<bool> chosen = spread_widely(files);
  for (std::size_t i = 0; i < files.size(); ++i) {
    const PosedFile& file = files[i];
    if (chosen[i]) {
      const Image<std::uint8_t> mask = read_matte(find_mask(folder, file));
      capture.photos.push_back(crop_photo(file.camera, read_linear(file.photo), mask));
    } else {
      capture.left_out.push_back(
          {file.camera.name, fmt::format("beyond the {} that are spread most widely", kMaxPhotos)});
    }
    if (progress) progress(std::int64_t(i) + 1, std::ssize(files));
  }
  return capture;
}

Path find_panorama(const Path& folder) {
  const Path hdr = folder / "panorama.hdr", exr = folder / "panorama.exr";
  if (exists(hdr) != exists(exr)) return exists(hdr) ? hdr : exr;
  throw Error("{} has {}; expected one of them, or the name of another panorama", folder.string(),
              exists(hdr) ? "both panorama.hdr and panorama.exr" : "neither panorama.hdr nor panorama.exr")
      .about("panorama");
}

Image<Vec3> read_panorama(const Path& path) {
  LinearImage panorama = read_linear(path);
  if (std::isfinite(panorama.white)) {
    throw Error("{} has 8 or 16 bits, in which lamps and sky are clipped; expected linear light, as .hdr or .exr",
                path.string());
  }
  return std::move(panorama.color);
}

}  // namespace vrecon
