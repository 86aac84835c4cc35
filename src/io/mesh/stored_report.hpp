#pragma once

#include <nlohmann/json.hpp>
#include <vrecon/io/mesh_file.hpp>

/// What readers of a folder's meshes need from its report.json, which an editor or Git may have written anew.
namespace vrecon {

inline constexpr const char* kReportFile = "report.json";

/// Returns where a folder has a frame's mesh, in any format but kTake.
Path mesh_file_in(const Path& folder, MeshFormat format, std::int64_t number);

/// Returns a folder's report, or nothing if it has no such file, or that is not JSON, or is another program's.
std::optional<nlohmann::json> read_report(const Path& folder);

/// Returns the rotation that the folder's GLB and USD files are turned by. Throws an Error if the report lacks it.
Eigen::Matrix3f upright_from_world_in(const nlohmann::json& report, const Path& folder);

}  // namespace vrecon
