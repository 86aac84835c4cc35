#pragma once

#include <vrecon/core/warning.hpp>
#include <vrecon/io/photo_folder.hpp>
#include <vrecon/option_table.hpp>
#include <vrecon/specular/reconstruct.hpp>

namespace vrecon::specular {

struct JobOptions {
  Options reconstruction;
  std::optional<Path> panorama_file;  ///< Read in place of the capture's panorama.
};

/// The table refers to `options`, which must outlive it.
std::vector<Option> option_table(JobOptions& options);

struct JobSummary {
  Result result;
  std::vector<Warning> warnings;
  double seconds = 0;  ///< The wall-clock time from reading the capture to writing the mesh.
};

/// Does all that the program vrecon-specular does. It reads a capture folder, reconstructs the object and writes it to
/// `out_ply`. Beside NAME.ply it writes NAME.report.json and, unless the mesh is the visual hull,
/// NAME.comparison.png. If the capture has no panorama, it also writes the estimated one as NAME.panorama.hdr.
///
/// It refuses to replace a file that vrecon did not write. If it throws before the mesh is made, it has written
/// nothing.
JobSummary reconstruct_folder(const Path& capture, const Path& out_ply, const JobOptions& options = {},
                              const Progress& progress = {});

}  // namespace vrecon::specular
