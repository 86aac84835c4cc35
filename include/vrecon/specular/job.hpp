#pragma once

#include <vrecon/io/photo_folder.hpp>
#include <vrecon/specular/reconstruct.hpp>

namespace vrecon::specular {

struct JobOptions {
  Options reconstruction;
  std::optional<Path> panorama_file;  ///< Instead of the capture's own.
};

struct JobSummary {
  Result result;
  std::vector<std::string> warnings;
  double seconds = 0;
};

/// All that vrecon-specular does: reads a capture, and writes NAME.ply, and beside it NAME.report.json and, but for the
/// hull, NAME.comparison.png. If it throws before the mesh is made, it has written nothing.
JobSummary reconstruct_folder(const Path& capture, const Path& out_ply, const JobOptions& options = {},
                              const Progress& progress = {});

}  // namespace vrecon::specular
