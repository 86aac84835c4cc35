#pragma once

#include <map>

#include "io/mesh/stored_report.hpp"

namespace vrecon {

inline constexpr const char* kPreviewFile = "preview.png";

/// Knows which of the files in an output folder vrecon wrote, and moves them out of the way.
class OutputFiles {
 public:
  explicit OutputFiles(Path out) : out_(std::move(out)) {}

  /// Returns whether vrecon wrote a file. One that a power cut has left empty or zeroed counts as its own.
  bool is_own(const Path& file) const;

  /// Throws if a file is there that vrecon did not write.
  void check_free(const Path& file) const;

  /// Lists the folder, and returns the files that are there under the name of any frame, by frame. It also
  /// notes the temporary files that killed runs have left.
  std::multimap<std::int64_t, Path> find_frame_files();

  void remove_temporaries_of(const Path& file) const;

  /// Lists the folder, and returns the scripts that hold a copy of its take, or have the names of such.
  std::vector<Path> find_take_scripts() const;

  /// Lists the folder, and returns all files that any run has written.
  std::vector<Path> find_own_files() const;

  /// Creates the first of the folders earlier-1, earlier-2 and so on that is not there yet.
  Path create_aside_folder() const;

  /// Moves files into such a folder, under the same relative paths.
  void move_aside(std::span<const Path> files, const Path& folder) const;

 private:
  std::vector<Path> list_entries() const;

  Path out_;
  std::multimap<Path, Path> temporaries_;  ///< They are keyed by the file that each was to become.
};

}  // namespace vrecon
