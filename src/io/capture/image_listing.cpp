#include "io/capture/image_listing.hpp"

#include <dirent.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <regex>
#include <vrecon/core/error.hpp>

namespace vrecon {
namespace {

using FileNames = std::vector<std::string>;

/// What people call the folders that hold one kind of image.
struct KindNames {
  const char* usual;    ///< A folder of exactly this name goes before all others.
  const char* pattern;  ///< Matches the other names, in lower case.
};

constexpr std::array<KindNames, 3> kKindNames = {
    {{"depth", "depth(16)?"}, {"mask", "(mask|silhouette)"}, {"color", "(colou?r|rgb|photo|image|img)"}}};
constexpr const char* kFolderNameEnding = "[-_ ]?(map|image|img|frame)?s?";

/// Returns up to `limit` names of images in a folder. Every part of a long capture lists all of it, and with readdir
/// that takes a third of the time that a directory_iterator's paths would.
FileNames list_images(const Path& folder, std::size_t limit = std::numeric_limits<std::size_t>::max()) {
  const auto close = [](DIR* opened) { closedir(opened); };
  const std::unique_ptr<DIR, decltype(close)> entries(opendir(folder.c_str()));
  if (!entries) throw Error("cannot read the folder {}: {}", folder.string(), std::generic_category().message(errno));
  FileNames names;
  while (names.size() < limit) {
    const dirent* entry = readdir(entries.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (entry->d_type != DT_DIR && !name.starts_with('.') && is_image(name)) names.emplace_back(name);
  }
  return names;
}

std::vector<Path> list_subfolders(const Path& parent) {
  std::vector<Path> folders;
  std::error_code unreadable;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(parent, unreadable)) {
    if (entry.is_directory(unreadable) && !entry.path().filename().string().starts_with('.')) folders.push_back(entry);
  }
  std::ranges::sort(folders);
  return folders;
}

/// Moves out of `names` those that have the word for this kind of image in them, such as "depth0001.png".
FileNames extract_names_of(ImageKind kind, FileNames& names) {
  const std::regex word(kKindNames[std::size_t(kind)].pattern, std::regex::icase);
  const auto taken = std::ranges::partition(names, [&](const std::string& name) { return !regex_search(name, word); });
  FileNames found(taken.begin(), taken.end());
  names.erase(taken.begin(), taken.end());
  return found;
}

}  // namespace

std::optional<Path> find_subfolder(const Path& parent, const std::string& name) {
  if (is_directory(parent / name)) return parent / name;
  for (const Path& folder : list_subfolders(parent)) {
    if (lower_case(folder.filename().string()) == lower_case(name)) return folder;
  }
  return std::nullopt;
}

std::optional<Path> find_image_folder(const Path& camera_folder, ImageKind kind) {
  const KindNames& names = kKindNames[std::size_t(kind)];
  Path usual = camera_folder / names.usual;
  std::error_code unreadable;
  if (is_directory(usual, unreadable) && !list_images(usual, 1).empty()) return usual;
  const std::regex pattern(std::string(names.pattern) + kFolderNameEnding, std::regex::icase);
  std::optional<Path> found;
  for (const Path& folder : list_subfolders(camera_folder)) {
    if (!regex_match(folder.filename().string(), pattern) || list_images(folder, 1).empty()) continue;
    if (found) {
      throw Error("both {} and {} may hold the {} images; expected one such folder, or one that is named {}",
                  found->string(), folder.string(), names.usual, names.usual);
    }
    found = folder;
  }
  return found;
}

CameraImages list_camera_images(const Path& camera_folder) {
  CameraImages images;
  const auto name_unused = [&](const Path& folder, const FileNames& names, const char* reason) {
    if (names.empty()) return;
    const std::string files = name_some(folder / std::ranges::min(names), names.size());
    images.unused.push_back(fmt::format("not used, {}: {}", reason, files));
  };
  FileNames loose = list_images(camera_folder);
  std::vector<Path> other_folders = list_subfolders(camera_folder);
  for (const auto& [kind, series] :
       {std::pair{ImageKind::kDepth, &images.depth}, std::pair{ImageKind::kMask, &images.mask},
        std::pair{ImageKind::kColor, &images.color}}) {
    // Without a folder for depth, all kinds may lie side by side in the camera's folder.
    const std::optional<Path> subfolder = find_image_folder(camera_folder, kind);
    if (!subfolder && kind != ImageKind::kDepth && images.depth.folder != camera_folder) continue;
    const Path folder = subfolder.value_or(camera_folder);
    std::erase(other_folders, folder);
    FileNames names = subfolder ? list_images(folder) : extract_names_of(kind, loose);
    *series = extract_series(folder, names, kind);
    name_unused(folder, names,
                series->empty() ? "for want of a frame number in the name, or of a format that is read"
                                : "being unlike the other images there in name or format");
  }
  name_unused(camera_folder, loose, "lying outside the folders for depth, colour and masks");
  for (const Path& folder : other_folders) {
    if (list_images(folder, 1).empty()) continue;
    images.unused.push_back(fmt::format("not used: the images in {}", folder.string()));
  }
  return images;
}

std::string name_some(const Path& first, std::size_t count) {
  return count > 1 ? fmt::format("{} and {} more", first.string(), count - 1) : first.string();
}

}  // namespace vrecon
