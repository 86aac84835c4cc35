#include <vrecon/core/error.hpp>
#include <vrecon/io/photo_folder.hpp>

#include "io/photos/photo_file.hpp"

namespace vrecon {
namespace {

/// Returns the folder's panoramas in linear light or, if it has none, those in sRGB, which are often previews.
std::vector<Path> list_panoramas(const Path& folder) {
  if (!is_directory(folder)) return {};
  const auto list = [&](const std::vector<std::string>& extensions) {
    std::vector<Path> files = list_files(folder, extensions);
    std::erase_if(files, [](const Path& file) { return file.stem() != "panorama"; });
    return files;
  };
  const std::vector<Path> linear = list({".hdr", ".exr"});
  return linear.empty() ? list(photo_extensions()) : linear;
}

}  // namespace

bool has_panorama(const Path& folder) { return !list_panoramas(folder).empty(); }

Path find_panorama(const Path& folder) {
  const std::vector<Path> files = list_panoramas(folder);
  if (files.size() == 1) return files.front();
  const std::string found =
      files.empty() ? "neither panorama.hdr nor panorama.exr, nor a panorama.jpg or panorama.png"
                    : fmt::format("both {} and {}", files[1].filename().string(), files[0].filename().string());
  throw Error("{} has {}; expected one of them, or the name of another panorama", folder.string(), found)
      .about("panorama");
}

Image<Vec3> read_panorama(const Path& path) { return read_photo(path).color; }

}  // namespace vrecon
