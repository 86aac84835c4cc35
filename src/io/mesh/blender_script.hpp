#pragma once

#include <vrecon/core/files.hpp>

namespace vrecon {

inline constexpr const char* kBlenderScript = "open_in_blender.py";
inline constexpr const char* kSoundFile = "take.wav";

/// What Blender's importers do not read from a GLB or a USD stage.
struct BlenderScene {
  std::string file;
  float fps = 30;
  std::int64_t first = 0, last = 0;               ///< The frames that it has in Blender.
  std::vector<std::array<std::int64_t, 2>> gaps;  ///< Each is a first frame without a mesh, and the next with one.
  std::string sound;                              ///< The file, if there is one, starts at `first`.
};

/// Returns tools/open_in_blender.py, filled in for a scene in the folder `out`.
FileContents encode_blender_script(const Path& out, const BlenderScene& scene);

}  // namespace vrecon
