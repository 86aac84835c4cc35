#include "pipeline/run/record.hpp"

namespace vrecon {

void to_json(Json& json, const Warning& warning) {
  json = {{"code", name_of(warning.code, kWarningCodeNames)},
          {"camera", warning.camera.empty() ? Json() : Json(warning.camera)},
          {"text", warning.text}};
}

void from_json(const Json& json, Warning& warning) {
  // Version 0.5.0 recorded only the text.
  warning = {.text = (json.is_string() ? json : json.at("text")).get<std::string>()};
  if (json.is_string()) return;
  for (const auto& [name, code] : kWarningCodeNames) {
    if (json.at("code") == name) warning.code = code;
  }
  if (!json.at("camera").is_null()) json.at("camera").get_to(warning.camera);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, number, written_ns, mesh, error, files, digests, vertices, faces, textured,
                                   tracked_share, warnings, disagreement_m, stages, reading, writing, elapsed)

Record Record::of(const MeshFrame& result) {
  Record record{.number = result.number,
                .error = result.error,
                .vertices = std::ssize(result.mesh.vertices),
                .faces = std::ssize(result.mesh.faces),
                .textured = !result.texture.empty(),
                .tracked_share = result.tracked_share,
                .warnings = result.warnings,
                .disagreement_m = result.disagreement_m,
                .reading = result.reading_seconds};
  for (const StageTime& time : result.times) record.stages.emplace_back(time.stage, time.seconds);
  return record;
}

std::string Record::line() const {
  Json json = *this;
  json["stamp"] = input_digest;
  return dump(json);
}

std::optional<Record> Record::parse(std::string_view line) try {
  const Json json = Json::parse(line);
  auto record = json.get<Record>();
  json.at("stamp").get_to(record.input_digest);
  return record;
} catch (const Json::exception&) {
  return std::nullopt;
}

}  // namespace vrecon
