#include "pipeline/convert/stored_meshes.hpp"

#include <charconv>
#include <numeric>

#include "io/mesh/stored_report.hpp"
#include "io/mesh/usd_scene.hpp"
#include "io/page/playback.hpp"
#include "io/take/take_layout.hpp"

namespace vrecon {
namespace {

/// The report of version 0.4.0 has no frame rate, but its page does. Returns 0 if there is no such page.
float fps_in_page(const Path& page) {
  constexpr std::string_view kKey = R"({"fps":)";
  if (!has_own_mark(page)) return 0;
  const std::string text = read_file(page);
  const std::size_t at = text.find(kKey);
  float fps = 0;
  if (at != std::string::npos) std::from_chars(&text[at + kKey.size()], text.data() + text.size(), fps);
  return fps;
}

}  // namespace

StoredMeshes::StoredMeshes(const Path& source) : source_(source) {
  if (!is_directory(source)) {
    open_take(source);
  } else if (const std::optional<nlohmann::json> report = read_report(source)) {
    open_folder(*report);
  } else if (exists(source / kTakeFile)) {
    open_take(source / kTakeFile);
  } else if (exists(source / kReportFile)) {
    throw Error("{} is damaged, or is another program's; expected the JSON that vrecon-fuse wrote",
                (source / kReportFile).string());
  } else {
    throw Error("{} has no {}; expected a folder that vrecon-fuse has finished, or a {}", source.string(), kReportFile,
                kTakeFile);
  }
}

void StoredMeshes::open_take(const Path& file) {
  take_file_ = file;
  info_ = take_.emplace(file).info();
  numbers_.resize(info_.frame_count);
  std::iota(numbers_.begin(), numbers_.end(), info_.first_frame);
}

void StoredMeshes::open_folder(const nlohmann::json& report) try {
  const auto named = std::ranges::find(kMeshFormatNames, report.at("options").at("format").get<std::string>(),
                                       [](const auto& choice) { return std::string(choice.first); });
  if (named == kMeshFormatNames.end()) throw Error("{} has a format that this version does not know", source_.string());
  format_ = named->second;
  if (format_ == MeshFormat::kTake) return open_take(source_ / kTakeFile);

  upright_from_world_ = upright_from_world_in(report, source_);
  info_.up = upright_from_world_.row(1);
  for (const nlohmann::json& frame : report.at("frames")) {
    if (!frame.at("mesh").is_null()) numbers_.push_back(frame.at("number"));
  }
  const float fps = report.contains("fps") ? report["fps"].get<float>() : fps_in_page(source_ / kPlaybackPage);
  if (fps > 0) {
    info_.fps = fps;
  } else {
    warnings_.push_back(
        {WarningCode::kUnknownRate,
         fmt::format("{} does not say its frame rate, which is taken to be {:g}", source_.string(), info_.fps)});
  }
} catch (const nlohmann::json::exception& error) {
  throw Error("{} is damaged: {}", (source_ / kReportFile).string(), error.what());
}

TakeFrame StoredMeshes::read(std::int64_t number) {
  if (take_) return take_->read(number);
  const Path file = mesh_file_in(source_, format_, number);
  TexturedMesh mesh = format_ == MeshFormat::kUsd ? read_usd_frame(file) : read_mesh(file);
  if (!mesh.warnings.empty()) throw Error("{}", mesh.warnings[0].text);
  if (format_ == MeshFormat::kGlb || format_ == MeshFormat::kUsd) {
    for (Vec3& vertex : mesh.vertices) vertex = upright_from_world_.transpose() * vertex;
  }
  Texture texture = std::move(mesh.texture);
  return {.number = number, .mesh = std::move(mesh), .texture = std::move(texture)};
}

}  // namespace vrecon
