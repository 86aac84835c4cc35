#include "pipeline/run/record.hpp"

namespace vrecon {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, number, written_ns, stamp, mesh, error, files, digests, vertices, faces,
                                   textured, tracked_share, warnings, disagreement_m, stages, reading, writing, elapsed)

Record Record::of(const FrameResult& result) {
  Record record{.number = result.number,
                .error = result.error,
                .vertices = std::ssize(result.mesh.vertices),
                .faces = std::ssize(result.mesh.faces),
                .textured = !result.texture.empty(),
                .tracked_share = result.tracked_share,
                .warnings = result.warnings,
                .disagreement_m = result.disagreement_m};
  for (const StageTime& time : result.times) record.stages.emplace_back(time.stage, time.seconds);
  return record;
}

std::string Record::line() const { return dump(*this); }

std::optional<Record> Record::parse(std::string_view line) {
  try {
    return Json::parse(line).get<Record>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace vrecon
