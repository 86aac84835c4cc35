#pragma once

#include <vrecon/specular/job.hpp>

/// What a job tells its user besides the mesh: the warnings, and the JSON report that docs/mirrors.md describes.
namespace vrecon::specular {

std::vector<Warning> collect_warnings(const PhotoFolder& capture, const Result& result);

std::string format_report(const JobSummary& summary, const PhotoFolder& capture, JobOptions options);

/// Returns whether a file begins as the reports of any version of vrecon do.
bool is_own_report(const Path& file);

/// Returns whether one of vrecon's own reports says that its run estimated the panorama, and so wrote one.
bool lists_estimated_panorama(const Path& report);

}  // namespace vrecon::specular
