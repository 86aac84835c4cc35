#include <algorithm>
#include <cctype>
#include <cerrno>
#include <fstream>
#include <random>
#include <vrecon/core/error.hpp>
#include <vrecon/core/files.hpp>

#include "core/binary_file.hpp"

namespace vrecon {
namespace {

namespace fs = std::filesystem;

/// A temporary file for NAME is called .NAME.RANDOM followed by this extension.
constexpr std::string_view kTemporaryExtension = ".vrecon-tmp";

}  // namespace

std::string read_file(const Path& path, std::uintmax_t limit_bytes) {
  std::error_code status;
  const std::uintmax_t size = fs::file_size(path, status);
  if (status) throw Error("cannot read {}: {}", path.string(), status.message());
  if (size > limit_bytes) throw Error("{} has {} bytes; the limit is {}", path.string(), size, limit_bytes);
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw Error("cannot read {}: {}", path.string(), std::generic_category().message(errno));
  }
  return bytes;
}

bool file_starts_with(const Path& path, std::string_view opening) {
  std::string found(opening.size(), '\0');
  std::ifstream(path, std::ios::binary).read(found.data(), std::ssize(found));
  return found == opening;
}

Path temporary_name(const Path& path) {
  std::error_code status;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), status);
  if (status) throw Error("cannot create the folder {}: {}", path.parent_path().string(), status.message());
  return path.parent_path() /
         fmt::format(".{}.{:08x}{}", path.filename().string(), std::random_device()(), kTemporaryExtension);
}

std::optional<Path> target_of_temporary(const Path& temporary) {
  const std::string name = temporary.stem().stem().string();
  if (temporary.extension() != kTemporaryExtension || !name.starts_with('.')) return std::nullopt;
  return temporary.parent_path() / name.substr(1);
}

void write_file(const Path& path, std::string_view bytes) { write_file(path, std::span(&bytes, 1)); }

void write_file(const Path& path, std::span<const std::string_view> pieces) {
  write_streamed_file(path, [&](std::ostream& file) {
    for (const std::string_view piece : pieces) file << piece;
  });
}

void write_streamed_file(const Path& path, const std::function<void(std::ostream&)>& write,
                         const std::function<void(const Path&)>& before_renaming) {
  const Path temporary = temporary_name(path);
  std::error_code status;
  try {
    std::ofstream file(temporary, std::ios::binary);
    write(file);
    file.close();
    if (!file) status = {errno != 0 ? errno : EIO, std::generic_category()};
    if (!status && before_renaming) before_renaming(temporary);
    if (!status) fs::rename(temporary, path, status);
    if (status) throw Error("cannot write {}: {}", path.string(), status.message());
  } catch (...) {
    fs::remove(temporary, status);
    throw;
  }
}

std::string extension_of(const Path& path) {
  std::string extension = path.extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

std::vector<Path> list_files(const Path& folder, const std::vector<std::string>& extensions) {
  std::error_code status;
  const fs::directory_iterator entries(folder, status);
  if (status) throw Error("cannot read the folder {}: {}", folder.string(), status.message());
  std::vector<Path> files;
  for (const fs::directory_entry& entry : entries) {
    const bool wanted = extensions.empty() || std::ranges::count(extensions, extension_of(entry.path())) > 0;
    const bool hidden = entry.path().filename().string().starts_with('.');
    if (wanted && !entry.is_directory() && !hidden) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace vrecon
