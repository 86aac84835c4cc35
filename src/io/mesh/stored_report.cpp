#include "io/mesh/stored_report.hpp"

#include <vrecon/camera/frame.hpp>

#include "io/mesh/usd_scene.hpp"

namespace vrecon {

Path mesh_file_in(const Path& folder, MeshFormat format, std::int64_t number) {
  if (format == MeshFormat::kUsd) return folder / kUsdFolder / (frame_name(number) + ".usda");
  return folder / fmt::format("{}.{}", frame_name(number), name_of(format, kMeshFormatNames));
}

std::optional<nlohmann::json> read_report(const Path& folder) {
  if (!is_regular_file(folder / kReportFile)) return std::nullopt;
  nlohmann::json report = nlohmann::json::parse(read_file(folder / kReportFile), nullptr, /*allow_exceptions=*/false);
  const bool is_own = report.contains("format") && report["format"].is_string() &&
                      report["format"].get<std::string>().starts_with("vrecon-report-");
  return is_own ? std::optional(std::move(report)) : std::nullopt;
}

Eigen::Matrix3f upright_from_world_in(const nlohmann::json& report, const Path& folder) try {
  Eigen::Matrix3f rotation;
  for (int i = 0; i < 9; ++i) rotation(i / 3, i % 3) = report.at("upright_from_world").at(i / 3).at(i % 3);
  return rotation;
} catch (const nlohmann::json::exception& error) {
  throw Error("{} is damaged: {}", (folder / kReportFile).string(), error.what());
}

}  // namespace vrecon
