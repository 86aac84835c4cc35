#pragma once

#include <vrecon/io/capture_folder.hpp>

namespace vrecon {

/// A still scene that one moving camera recorded, in the TUM, 7-Scenes or Open3D layout (docs/rigs.md).
struct StillSequence {
  /// One frame: its image files, and where the camera was.
  struct Shot {
    std::int64_t number = 0;
    Path depth;
    std::optional<Path> color;
    Pose world_from_depth = Pose::Identity();
  };

  Camera camera;  ///< Its pose is not used, since each shot has its own.
  std::vector<Shot> shots;
  std::vector<Warning> warnings;

  /// Reads a shot's images into a view, which has no mask. Throws a FrameError for a damaged image.
  View read(const Shot& shot) const;
};

/// Returns whether a folder is in one of those layouts.
bool is_still_sequence(const Path& folder);

/// Lists the shots of such a folder. `options.rig_file` may be any calibration that import_rig reads; its first lens
/// replaces the layout's own.
StillSequence open_still_sequence(const Path& folder, const CaptureOptions& options = {});

}  // namespace vrecon
