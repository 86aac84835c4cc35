#include "pipeline/specular/report.hpp"

#include <fmt/ranges.h>

#include <map>
#include <ranges>
#include <vrecon/io/images.hpp>

#include "core/statistics.hpp"
#include "options/option_json.hpp"

namespace vrecon::specular {
namespace {

constexpr const char* kEstimatedKey = "panorama_estimated";

/// Rounds to six decimals, so that the report does not show a float's meaningless digits.
double rounded(double value) { return std::round(value * 1e6) / 1e6; }

Json to_json(const Vec3& v) { return {rounded(v.x()), rounded(v.y()), rounded(v.z())}; }

/// Returns the photos that the reader or the solver did not use.
std::vector<PhotoFolder::LeftOut> all_left_out(const PhotoFolder& capture, const Result& result) {
  std::vector<PhotoFolder::LeftOut> left_out = capture.left_out;
  for (const std::string& name : result.outvoted_photos) {
    left_out.push_back({.name = name, .reason = "the other masks contradict its mask"});
  }
  return left_out;
}

/// Adds one warning for each reason that photos were left out for, which names the first few of them.
void warn_of_left_out(std::span<const PhotoFolder::LeftOut> left_out, std::vector<Warning>& warnings) {
  constexpr std::size_t kMaxNames = 8;
  std::map<std::string, std::vector<std::string>> names_by_reason;
  for (const auto& [name, reason] : left_out) names_by_reason[reason].push_back(name);
  for (const auto& [reason, names] : names_by_reason) {
    std::string text = fmt::format("{} photo(s) left out ({}): {}{}", names.size(), reason,
                                   fmt::join(names | std::views::take(kMaxNames), ", "),
                                   names.size() > kMaxNames ? " and more, listed in the report" : "");
    warnings.push_back({WarningCode::kPhotoLeftOut, std::move(text), names.size() == 1 ? names.front() : ""});
  }
}

/// Warns of a flipped panorama, and of each photo that matches its re-rendering far worse than the others do.
void warn_of_lighting(const Lighting& lighting, std::vector<Warning>& warnings) {
  // A photo stands out if its error reaches this many times the median, plus this many sRGB levels.
  constexpr float kOutlierFactor = 3;
  constexpr float kOutlierLevels = 5;
  if (lighting.panorama_from_world.determinant() < 0)
    warnings.push_back(
        {WarningCode::kFlippedPanorama, "the panorama is a mirror image of the surroundings, and was used flipped"});
  std::vector<float> errors(lighting.photos.size());
  std::ranges::transform(lighting.photos, errors.begin(), &Lighting::PhotoFit::error);
  const float median_error = quantile(errors, 0.5f);
  for (const Lighting::PhotoFit& photo : lighting.photos) {
    if (photo.error < kOutlierFactor * median_error + kOutlierLevels) continue;
    std::string text =
        fmt::format("{} differs from its re-rendering by {:.0f} levels, and most photos by {:.0f}; check its pose",
                    photo.name, photo.error, median_error);
    warnings.push_back({WarningCode::kPhotoMisfit, std::move(text), photo.name});
  }
}

void add_lighting(const Lighting& lighting, Json& report) {
  const Eigen::Matrix3f& rotation = lighting.panorama_from_world;
  report["agreement"] = rounded(lighting.agreement);
  report["panorama_from_world"] = {to_json(rotation.row(0)), to_json(rotation.row(1)), to_json(rotation.row(2))};
  report["panorama_distance"] = lighting.panorama_distance ? Json(*lighting.panorama_distance) : Json();
  report["tint"] = to_json(lighting.tint);
  report["fresnel"] = rounded(lighting.fresnel);
  report["roughness_rad"] = rounded(lighting.roughness_rad);
  report["tone_curve"] = lighting.has_own_tone_curve ? "fitted" : "as read";
  report[kEstimatedKey] = !lighting.estimated_panorama.empty();
  for (const auto& [name, error, exposure] : lighting.photos) {
    report["photos"].push_back(
        {{"name", name}, {"error", rounded(error)}, {"exposure", exposure ? Json(*exposure) : Json()}});
  }
}

}  // namespace

std::vector<Warning> collect_warnings(const PhotoFolder& capture, const Result& result) {
  std::vector<Warning> warnings;
  if (!result.why_only_hull.empty())
    warnings.push_back({WarningCode::kOnlyHull, "the mesh is only the visual hull, since " + result.why_only_hull});
  warn_of_left_out(all_left_out(capture, result), warnings);
  if (result.lighting) warn_of_lighting(*result.lighting, warnings);
  return warnings;
}

std::string format_report(const JobSummary& summary, const PhotoFolder& capture, JobOptions options) {
  const Result& result = summary.result;
  const Method method = result.why_only_hull.empty() ? options.reconstruction.method : Method::kHull;
  Json report = {{"format", "vrecon-specular-report-1"},
                 {"vrecon", VRECON_VERSION},
                 {"method", name_of(method, kMethodNames)},
                 {"options", describe_options(option_table(options))},
                 {"seconds", rounded(summary.seconds)},
                 {"vertices", result.mesh.vertices.size()},
                 {"faces", result.mesh.faces.size()},
                 {"mask_margin_px", rounded(result.mask_margin_px)},
                 {"pose_correction_deg", rounded(result.pose_correction_deg)}};
  report["table"] = result.table ? Json{{"up", to_json(result.table->up.cast<float>())},
                                        {"point", std::vector(result.table->point.begin(), result.table->point.end())}}
                                 : Json();
  if (result.lighting) add_lighting(*result.lighting, report);
  report["left_out"] = Json::array();
  for (const auto& [name, reason] : all_left_out(capture, result))
    report["left_out"].push_back({{"name", name}, {"reason", reason}});
  report["warnings"] = Json::array();
  for (const Warning& warning : summary.warnings) report["warnings"].push_back(warning.text);
  // A photo's name may not be valid UTF-8, and such bytes are replaced.
  return report.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

bool is_own_report(const Path& file) { return file_starts_with(file, "{\n \"format\": \"vrecon-specular-report-"); }

bool lists_estimated_panorama(const Path& report) {
  return read_file(report).find(fmt::format("\n \"{}\": true", kEstimatedKey)) != std::string::npos;
}

}  // namespace vrecon::specular
