#pragma once

#include <vrecon/fuse.hpp>

#include "pipeline/run/record.hpp"

namespace vrecon {

/// Returns FrameSource::stamp for a frame of the present capture.
using StampOf = std::function<std::uint64_t(std::int64_t number)>;

/// All that decides a run's meshes, apart from each frame's own images.
struct RunIdentity {
  std::uint64_t id = 0;  ///< It is drawn at random, and all parts of a run take over that of the first.
  Json settings;
  std::map<std::int64_t, std::uint64_t> surveyed;  ///< See Survey::frames.

  /// The number and stamp of the first frame that gave a mesh. The survey may have met nobody, but this frame did.
  std::optional<std::pair<std::int64_t, std::uint64_t>> witness;

  /// The side of a take's texture. Unless the options give it, it follows from the survey of the run's first part.
  int take_texture_px = kTakeTexturePx;

  RunIdentity() = default;
  RunIdentity(const Rig& rig, const ReconstructorOptions& options, MeshFormat format, const Survey& survey);

  /// Returns words such as "voxel_mm was 5, and is 10", unless the two are one run.
  std::optional<std::string> difference_from(const RunIdentity& earlier, const StampOf& stamp_of) const;
};

/// Returns the options that decide the meshes, as far as they are plain values.
Json describe_options(const ReconstructorOptions& options, MeshFormat format);

std::uint64_t random_number();

}  // namespace vrecon
