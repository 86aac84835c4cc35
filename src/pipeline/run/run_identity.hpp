#pragma once

#include <vrecon/folder_sink.hpp>

#include "pipeline/run/record.hpp"

namespace vrecon {

/// Returns FrameStore::digest for a frame of the present capture.
using DigestOf = std::function<std::uint64_t(std::int64_t number)>;

/// All that decides a run's meshes, apart from each frame's own images.
struct RunIdentity {
  std::uint64_t id = 0;  ///< It is drawn at random, and all parts of a run take over that of the first.
  Json settings;
  std::map<std::int64_t, std::uint64_t> surveyed;  ///< See Survey::frames.

  /// The number and digest of the first frame that gave a mesh. The survey may have met nobody, but this frame did.
  std::optional<std::pair<std::int64_t, std::uint64_t>> first_mesh;

  /// The side of a take's texture. Unless the options give it, it follows from the survey of the run's first part.
  int take_texture_px = kTakeTexturePx;

  RunIdentity() = default;
  RunIdentity(const RunStart& run, const OutputOptions& output);

  /// Returns words such as "voxel_mm was 5, and is 10", unless the two are one run.
  std::optional<std::string> difference_from(const RunIdentity& earlier, const DigestOf& input_digest_of) const;
};

std::uint64_t random_number();

}  // namespace vrecon
