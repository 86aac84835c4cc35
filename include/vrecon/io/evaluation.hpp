#pragma once

#include <vrecon/core/files.hpp>
#include <vrecon/core/progress.hpp>
#include <vrecon/metrics/comparison.hpp>

namespace vrecon {

/// How far one mesh, or a folder of meshes, is from the truth.
struct Evaluation {
  Comparison mean;  ///< Each figure is the mean over the frames.
  int frames = 0;
  std::vector<Path> truths_without_result;
};

/// Compares two mesh files, or the meshes of two folders that have the same name apart from the extension.
/// Results without a truth are left out.
Evaluation evaluate(const Path& result, const Path& truth, const ComparisonOptions& options = {},
                    const Progress& progress = {});

}  // namespace vrecon
