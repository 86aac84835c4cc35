#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <vrecon/core/error.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/io/photo_folder.hpp>

#include "io/image/claimed_size.hpp"
#include "io/photos/photo_file.hpp"
#include "io/photos/photo_poses.hpp"

namespace vrecon {
namespace {

namespace fs = std::filesystem;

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
  if (!is_heif(file.photo) && has_transparency(file.photo)) return file.photo;
  throw Error("{} has no mask; tried {}", file.camera.name, fmt::join(tried, " and "));
}

void list_unposed(const Path& images, const Poses& poses, PhotoFolder& capture) {
  if (!fs::is_directory(images)) return;
  const std::vector<std::string> extensions = photo_extensions();
  std::set<Path> unposed;
  for (const Path& path : fs::recursive_directory_iterator(images)) {
    if (std::ranges::count(extensions, extension_of(path)) > 0 && !path.filename().string().starts_with('.'))
      unposed.insert(path.lexically_normal());
  }
  for (const PosedFile& file : poses.files) unposed.erase(file.photo.lexically_normal());
  for (const Path& path : unposed) {
    const auto reason = poses.reason_by_photo.find(path);
    capture.left_out.push_back({path.lexically_relative(images.lexically_normal()).string(),
                                reason == poses.reason_by_photo.end() ? "no pose" : reason->second});
  }
}

/// Returns the lens of a resized copy of the photo. If the copy has another shape, beyond the rounding of its sides,
/// the lens is returned as it is, and crop_photo names both sizes.
Lens resized(Lens lens, int width, int height) {
  const float scale_x = float(width) / float(lens.width), scale_y = float(height) / float(lens.height);
  if (std::abs(scale_x - scale_y) > 1 / float(lens.width) + 1 / float(lens.height)) return lens;
  lens.width = width;
  lens.height = height;
  lens.fx *= scale_x;
  lens.fy *= scale_y;
  lens.cx = (lens.cx + 0.5f) * scale_x - 0.5f;
  lens.cy = (lens.cy + 0.5f) * scale_y - 0.5f;
  return lens;
}

Photo read_masked_photo(const Path& folder, const PosedFile& file) {
  const Path mask_file = find_mask(folder, file);
  Image<std::uint8_t> mask = read_matte(mask_file);
  const LinearImage image = read_photo(file.photo);
  if (mask_file != file.photo)
    mask = orient_mask(std::move(mask), image.color, claimed_orientation(read_file(file.photo, kMaxImageFileBytes)));
  PosedCamera camera = file.camera;
  if (file.may_be_resized) camera.lens = resized(camera.lens, image.color.width, image.color.height);
  return crop_photo(camera, image, mask);
}

}  // namespace

PhotoFolder read_photo_folder(const Path& folder, const Progress& progress) {
  Poses poses = read_poses(folder);
  std::vector<PosedFile>& files = poses.files;
  if (files.empty()) throw Error("{}: the poses name no photo", folder.string());
  const auto twice = std::ranges::adjacent_find(files, {}, &PosedFile::photo);
  if (twice != files.end()) throw Error("{} has two poses; expected one", twice->camera.name);

  PhotoFolder capture;
  list_unposed(folder / "images", poses, capture);
  const Path first = files.front().photo;
  std::erase_if(files, [&](const PosedFile& file) {
    const bool missing = !fs::is_regular_file(file.photo);
    if (missing) capture.left_out.push_back({file.camera.name, "a pose but no file"});
    return missing;
  });
  if (files.empty()) throw Error("none of the photos that have a pose is there; the first is {}", first.string());

  const std::vector<bool> chosen = choose_photos(
      files, [&](const PosedFile& file) { return std::ranges::max(read_matte(find_mask(folder, file)).pixels) != 0; });
  for (std::size_t i = 0; i < files.size(); ++i) {
    const PosedFile& file = files[i];
    if (chosen[i]) {
      capture.photos.push_back(read_masked_photo(folder, file));
    } else {
      capture.left_out.push_back(
          {file.camera.name, fmt::format("beyond the {} that are spread most widely", kMaxPhotos)});
    }
    if (progress) progress(std::int64_t(i) + 1, std::ssize(files));
  }
  return capture;
}

}  // namespace vrecon
