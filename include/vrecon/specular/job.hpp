#pragma once

#include <vrecon/io/photo_folder.hpp>
#include <vrecon/specular/reconstruct.hpp>

namespace vrecon::specular {

/// The settings of reconstruct_folder().
struct JobOptions {
  Options reconstruction;             ///< These are passed on to reconstruct().
  std::optional<Path> panorama_file;  ///< If this is set, it is read in place of the capture's panorama.
};

/// What reconstruct_folder() made, and what the user should know about it.
struct JobSummary {
  Result result;                      ///< The mesh that was written, and what was found along with it.
  std::vector<Warning> warnings;  ///< Each names something that deserves a look, such as a photo that was left out.
  double seconds = 0;                 ///< The wall-clock time from reading the capture to writing the mesh.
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
