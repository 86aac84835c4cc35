#include "pipeline/specular/report.hpp"

#include <fmt/ranges.h>

#include <map>
#include <nlohmann/json.hpp>
#include <vrecon/io/images.hpp>

#include "core/statistics.hpp"

namespace vrecon::specular {
namespace {

using Json = nlohmann::ordered_json;

/// Rounds to six decimals, so that the report does not show a float's meaningless digits.
double rounded(double value) { return std::round(value * 1e6) / 1e6; }

Json to_json(const Vec3& v) { return {rounded(v.x()), rounded(v.y()), rounded(v.z())}; }

/// Adds one warning for each reason that photos were left out for, which names the first few of them.
void warn_of_left_out(const PhotoFolder& capture, std::vector<std::string>& warnings) {
  constexpr std::size_t kMaxNames = 8;
  std::map<std::string, std::vector<std::string>> names_by_reason;
  for (const auto& [name, reason] : capture.left_out) names_by_reason[reason].push_back(name);
  for (const auto& [reason, names] : names_by_reason) {
    warnings.push_back(fmt::format("{} photo(s) left out ({}): {}{}", names.size(), reason,
                                   fmt::join(std::span(names).first(std::min(kMaxNames, names.size())), ", "),
                                   names.size() > kMaxNames ? " and more, listed in the report" : ""));
  }
}

/// Warns of a flipped panorama, and of each photo that matches its re-rendering far worse than the others do.
void warn_of_lighting(const Lighting& lighting, std::vector<std::string>& warnings) {
  // A photo stands out if its error reaches this many times the median, plus this many sRGB levels.
  constexpr float kOutlierFactor = 3;
  constexpr float kOutlierLevels = 5;
  if (lighting.panorama_from_world.determinant() < 0)
    warnings.emplace_back("the panorama is a mirror image of the surroundings, and was used flipped");
  std::vector<float> errors(lighting.photos.size());
  std::ranges::transform(lighting.photos, errors.begin(), &Lighting::PhotoFit::error);
  const float median_error = quantile(errors, 0.5f);
  for (const Lighting::PhotoFit& photo : lighting.photos) {
    if (photo.error < kOutlierFactor * median_error + kOutlierLevels) continue;
    warnings.push_back(
        fmt::format("{} differs from its re-rendering by {:.0f} levels, and most photos by {:.0f}; check its pose",
                    photo.name, photo.error, median_error));
  }
}

void add_lighting(const Lighting& lighting, Json& report) {
  const Eigen::Matrix3f& rotation = lighting.panorama_from_world;
  report["agreement"] = rounded(lighting.agreement);
  report["panorama_from_world"] = {to_json(rotation.row(0)), to_json(rotation.row(1)), to_json(rotation.row(2))};
  report["panorama_distance"] = lighting.panorama_distance ? Json(*lighting.panorama_distance) : Json();
  report["tint"] = to_json(lighting.tint);
  for (const auto& [name, error, exposure] : lighting.photos) {
    report["photos"].push_back(
        {{"name", name}, {"error", rounded(error)}, {"exposure", exposure ? Json(*exposure) : Json()}});
  }
}

}  // namespace

std::vector<std::string> collect_warnings(const PhotoFolder& capture, const Result& result) {
  std::vector<std::string> warnings;
  warn_of_left_out(capture, warnings);
  if (result.lighting) warn_of_lighting(*result.lighting, warnings);
  return warnings;
}

std::string format_report(const JobSummary& summary, const PhotoFolder& capture, Method method) {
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
  // A photo's name may not be valid UTF-8, and such bytes are replaced.
  return report.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

bool is_own_report(const Path& file) { return file_starts_with(file, "{\n \"format\": \"vrecon-specular-report-"); }

}  // namespace vrecon::specular
