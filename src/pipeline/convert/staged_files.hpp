#pragma once

#include <map>
#include <vrecon/core/files.hpp>

namespace vrecon {

/// New files that appear all together or not at all, and replace nothing. Until commit() they have temporary names.
class StagedFiles {
 public:
  StagedFiles() = default;

  /// Removes whatever has not been committed, with the folders that were made for it.
  ~StagedFiles();
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;

  /// Leaves alone a file that is there already with the same bytes. Throws an Error if anything else has its name.
  void add(const std::vector<FileContents>& files);

  /// Adds a file that need not have its usual name. If that is taken, it gets "-2" or the next free number, and the
  /// name is returned.
  Path add_under_free_name(FileContents file);

  void commit();

 private:
  std::map<Path, Path> temporaries_;  ///< By their targets.
  std::vector<Path> renamed_, new_folders_;
};

}  // namespace vrecon
