#pragma once

#include <vrecon/folder_sink.hpp>

#include "io/mesh/usd_scene.hpp"
#include "pipeline/run/grouped_messages.hpp"
#include "pipeline/run/record.hpp"

namespace vrecon {

/// What a report says about a stretch of frames as a whole. Those of consecutive stretches add up, so a long
/// capture's report can be brought up to date without reading all of its records.
struct RunStatistics {
  FrameNumbers frames;
  std::int64_t meshes = 0;
  double seconds = 0, reading_seconds = 0, writing_seconds = 0;
  std::vector<std::pair<std::string, double>> stage_seconds;  ///< In the order that the stages run in.
  GroupedMessages warnings, errors;
  std::vector<UsdFrame> usd_clips;

  /// For each camera, how many frames had each disagreement, in hundredths of a millimetre.
  std::vector<std::map<std::int64_t, std::int64_t>> disagreement_counts;

  RunStatistics() = default;
  explicit RunStatistics(const Records& records);

  /// Adds frames that all come after those that are already in.
  void add(const RunStatistics& later);

  std::optional<double> median_disagreement_mm(std::size_t camera) const;

  /// `notes` are the warnings that concern no single frame.
  FuseSummary summarize(const std::vector<Warning>& notes) const;

 private:
  void add(const Record& record);
  void add_stage_seconds(const std::vector<std::pair<std::string, double>>& more);
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FrameNumbers, stretches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GroupedMessages::Cause, first, frames)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GroupedMessages, causes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UsdFrame, number, vertices, textured)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunStatistics, frames, meshes, seconds, reading_seconds, writing_seconds,
                                   stage_seconds, warnings, errors, usd_clips, disagreement_counts)

}  // namespace vrecon
