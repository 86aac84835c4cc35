#pragma once

#include <vrecon/io/capture_folder.hpp>

namespace vrecon {

/// A still scene that one moving camera recorded, in the TUM, 7-Scenes or Open3D layout (docs/rigs.md).
struct StillSequence {
  struct Shot {
    std::int64_t number = 0;
    Path depth;
    std::optional<Path> color;
    Pose world_from_depth = Pose::Identity();
  };

  Camera camera;  ///< But for its pose.
  std::vector<Shot> shots;
  std::vector<std::string> warnings;

  /// Without a mask. Throws a FrameError for a damaged image.
  View read(const Shot& shot) const;
};

bool is_still_sequence(const Path& folder);

/// `options.rig_file` may be any calibration that import_rig reads; its first lens replaces the layout's own.
StillSequence open_still_sequence(const Path& folder, const CaptureOptions& options = {});

}  // namespace vrecon
