#include "pipeline/convert/staged_files.hpp"

#include <ranges>

#include "core/binary_file.hpp"

namespace vrecon {
namespace {

bool is_there_already(const FileContents& file) {
  return is_regular_file(file.path) && file_size(file.path) == file.bytes.size() && read_file(file.path) == file.bytes;
}

void check_name_is_free(const Path& file) {
  if (is_taken(file))
    throw Error("{} is there already, and would be overwritten; choose another output folder", file.string());
}

}  // namespace

StagedFiles::~StagedFiles() {
  std::error_code ignored;
  for (const Path& temporary : std::views::values(temporaries_)) remove(temporary, ignored);
  for (const Path& file : renamed_) remove(file, ignored);
  std::ranges::sort(new_folders_, std::greater());
  for (const Path& folder : new_folders_) remove(folder, ignored);
}

void StagedFiles::add(const std::vector<FileContents>& files) {
  for (const FileContents& file : files) {
    if (is_there_already(file)) continue;
    check_name_is_free(file.path);
    for (Path folder = absolute(file.path).parent_path(); !is_taken(folder); folder = folder.parent_path())
      new_folders_.push_back(folder);
    write_file(temporaries_[file.path] = temporary_name(file.path), file.bytes);
  }
}

Path StagedFiles::add_under_free_name(FileContents file) {
  const Path usual = file.path;
  for (int n = 2; is_taken(file.path) && !is_there_already(file); ++n)
    file.path.replace_filename(fmt::format("{}-{}{}", usual.stem().string(), n, usual.extension().string()));
  add({file});
  return file.path.filename();
}

void StagedFiles::commit() {
  for (const auto& [file, temporary] : temporaries_) {
    check_name_is_free(file);
    std::error_code status;
    rename(temporary, file, status);
    if (status) throw Error("cannot write {}: {}", file.string(), status.message());
    renamed_.push_back(file);
  }
  temporaries_.clear();
  renamed_.clear();
  new_folders_.clear();
}

}  // namespace vrecon
