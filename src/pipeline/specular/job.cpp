#include <vrecon/core/error.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/io/mesh_file.hpp>
#include <vrecon/specular/job.hpp>

#include "options/option_makers.hpp"
#include "pipeline/specular/report.hpp"

namespace vrecon::specular {
namespace {

/// Reading the photos counts as this much of the progress, and the reconstruction as the rest.
constexpr int kReadingPercent = 5;

struct OutputFiles {
  Path mesh, report, picture, panorama;
};

void refuse_to_replace(const Path& file, bool written_by_vrecon) {
  if (exists(file) && !written_by_vrecon) {
    throw Error("{} was not written by vrecon, and would be lost; move it or choose another name", file.string());
  }
}

/// Names the outputs. It throws if the mesh's name is unusable, or if writing them would destroy somebody else's file.
OutputFiles plan_outputs(const Path& out_ply, bool estimates_panorama) {
  if (extension_of(out_ply) != ".ply" || is_directory(out_ply)) {
    throw Error("the output is {}; expected the name of a .ply file", out_ply.string());
  }
  OutputFiles files{.mesh = out_ply,
                    .report = Path(out_ply).replace_extension(".report.json"),
                    .picture = Path(out_ply).replace_extension(".comparison.png"),
                    .panorama = Path(out_ply).replace_extension(".panorama.hdr")};
  const bool own_report = is_own_report(files.report);
  refuse_to_replace(files.mesh, has_own_mark(files.mesh));
  refuse_to_replace(files.report, own_report);
  refuse_to_replace(files.picture, own_report);  // The picture has no mark, so the report beside it vouches for it.
  if (estimates_panorama) refuse_to_replace(files.panorama, own_report && lists_estimated_panorama(files.report));
  return files;
}

/// Returns a callback that reports one stage's progress as a range of the whole job's. `progress` must outlive it.
Progress stage_progress(const Progress& progress, int from_percent, int to_percent) {
  if (!progress) return {};
  return [&progress, from_percent, to_percent](std::int64_t done, std::int64_t total) {
    progress(from_percent + (to_percent - from_percent) * done / total, 100);
  };
}

}  // namespace

std::vector<Option> option_table(JobOptions& options) {
  Options& reconstruction = options.reconstruction;
  return {make_option("method", reconstruction.method, kMethodNames,
                      "paper follows Godard et al.; hull uses the masks alone; oxholm1 to 3 are for comparison"),
          make_option("panorama", options.panorama_file,
                      "Use this panorama instead of the capture's, or of estimating one", "FILE"),
          make_option("device", reconstruction.device, kDeviceNames, "auto is the CPU"),
          make_settings_option(reconstruction.settings(), Options().settings())};
}

JobSummary reconstruct_folder(const Path& capture, const Path& out_ply, const JobOptions& options,
                              const Progress& progress) {
  const Stopwatch stopwatch;
  const Method method = options.reconstruction.method;
  const bool has_given_panorama = options.panorama_file || has_panorama(capture);
  const OutputFiles files = plan_outputs(out_ply, method != Method::kHull && !has_given_panorama);
  const PhotoFolder folder = read_photo_folder(capture, stage_progress(progress, 0, kReadingPercent));
  Image<Vec3> panorama;
  if (method != Method::kHull && has_given_panorama) {
    panorama = read_panorama(options.panorama_file ? *options.panorama_file : find_panorama(capture));
  }

  JobSummary summary{.result = reconstruct(folder.photos, panorama, options.reconstruction,
                                           stage_progress(progress, kReadingPercent, 100))};
  const Result& result = summary.result;
  summary.warnings = collect_warnings(folder, result);

  write_ply(files.mesh, result.mesh, result.origin);
  summary.seconds = stopwatch.seconds();
  write_file(files.report, format_report(summary, folder, options));
  if (result.lighting) write_image(files.picture, result.lighting->comparison);
  if (result.lighting && !has_given_panorama) write_image(files.panorama, result.lighting->estimated_panorama);
  return summary;
}

}  // namespace vrecon::specular
