#include <fmt/ranges.h>

#include <map>
#include <nlohmann/json.hpp>
#include <vrecon/core/error.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/io/mesh_file.hpp>
#include <vrecon/specular/job.hpp>

#include "core/statistics.hpp"

namespace vrecon::specular {
namespace {

using Json = nlohmann::ordered_json;

double rounded(double value) { return std::round(value * 1e6) / 1e6; }
Json to_json(const Vec3& v) { return {rounded(v.x()), rounded(v.y()), rounded(v.z())}; }

void warn_of_left_out(const PhotoFolder& capture, std::vector<std::string>& warnings) {
  constexpr std::size_t kNamed = 8;
  std::map<std::string, std::vector<std::string>> names_by_reason;
  for (const auto& [name, reason] : capture.left_out) names_by_reason[reason].push_back(name);
  for (const auto& [reason, names] : names_by_reason) {
    warnings.push_back(fmt::format("{} photo(s) left out ({}): {}{}", names.size(), reason,
                                   fmt::join(std::span(names).first(std::min(kNamed, names.size())), ", "),
                                   names.size() > kNamed ? " and more, listed in the report" : ""));
  }
}

void warn_of_lighting(const Lighting& lighting, std::vector<std::string>& warnings) {
  if (lighting.panorama_from_world.determinant() < 0)
    warnings.emplace_back("the panorama is a mirror image of the surroundings, and was used flipped");
  std::vector<float> errors(lighting.photos.size());
  std::ranges::transform(lighting.photos, errors.begin(), &Lighting::PhotoFit::error);
  const float usual = quantile(errors, 0.5f);
  for (const Lighting::PhotoFit& photo : lighting.photos) {
    if (photo.error < 3 * usual + 5) continue;
    warnings.push_back(
        fmt::format("{} differs from its re-rendering by {:.0f} levels, and most photos by {:.0f}; check its pose",
                    photo.name, photo.error, usual));
  }
}

void add_lighting(const Lighting& lighting, Json& report) {
  const Eigen::Matrix3f& turn = lighting.panorama_from_world;
  report["agreement"] = rounded(lighting.agreement);
  report["panorama_from_world"] = {to_json(turn.row(0)), to_json(turn.row(1)), to_json(turn.row(2))};
  report["panorama_distance"] = lighting.panorama_distance ? Json(*lighting.panorama_distance) : Json();
  report["tint"] = to_json(lighting.tint);
  for (const auto& [name, error, exposure] : lighting.photos) {
    report["photos"].push_back(
        {{"name", name}, {"error", rounded(error)}, {"exposure", exposure ? Json(*exposure) : Json()}});
  }
}

std::string report_of(const JobSummary& summary, const PhotoFolder& capture, Method method) {
  const Result& result = summary.result;
  Json report = {{"format", "vrecon-specular-report-1"},
                 {"vrecon", VRECON_VERSION},
                 {"method", name_of(method, kMethodNames)},
                 {"seconds", rounded(summary.seconds)},
                 {"vertices", result.mesh.vertices.size()},
                 {"faces", result.mesh.faces.size()},
                 {"mask_margin_px", rounded(result.mask_margin_px)},
                 {"pose_correction_deg", rounded(result.pose_correction_deg)}};
  if (result.lighting) add_lighting(*result.lighting, report);
  report["left_out"] = Json::array();
  for (const auto& [name, reason] : capture.left_out)
    report["left_out"].push_back({{"name", name}, {"reason", reason}});
  report["warnings"] = summary.warnings;
  return report.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

JobSummary reconstruct_folder(const Path& capture, const Path& out_ply, const JobOptions& options,
                              const Progress& progress) {
  if (extension_of(out_ply) != ".ply" || is_directory(out_ply))
    throw Error("the output is {}; expected the name of a .ply file", out_ply.string());
  const Path report = Path(out_ply).replace_extension(".report.json");
  const Path picture = Path(out_ply).replace_extension(".comparison.png");
  const bool own_report = file_starts_with(report, "{\n \"format\": \"vrecon-specular-report-");
  for (const auto& [file, own] :
       {std::pair{out_ply, has_own_mark(out_ply)}, {report, own_report}, {picture, own_report}}) {
    if (exists(file) && !own)
      throw Error("{} was not written by vrecon, and would be lost; move it or choose another name", file.string());
  }
  const Stopwatch stopwatch;
  const auto stage = [&](std::int64_t from, std::int64_t length) -> Progress {
    if (!progress) return {};
    return [&, from, length](std::int64_t done, std::int64_t total) { progress(from + length * done / total, 100); };
  };
  const Method method = options.reconstruction.method;
  const PhotoFolder photos = read_photo_folder(capture, stage(0, 5));
  Image<Vec3> panorama;
  if (method != Method::kHull)
    panorama = read_panorama(options.panorama_file ? *options.panorama_file : find_panorama(capture));
  JobSummary summary{reconstruct(photos.photos, panorama, options.reconstruction, stage(5, 95))};
  const Result& result = summary.result;
  warn_of_left_out(photos, summary.warnings);
  if (result.lighting) warn_of_lighting(*result.lighting, summary.warnings);

  write_ply(out_ply, result.mesh, result.origin);
  summary.seconds = stopwatch.seconds();
  write_file(report, report_of(summary, photos, method));
  if (result.lighting) write_image(picture, result.lighting->comparison);
  return summary;
}

}  // namespace vrecon::specular
