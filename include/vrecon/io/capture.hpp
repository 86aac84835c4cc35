#pragma once

#include <memory>
#include <span>
#include <vrecon/io/capture_folder.hpp>

namespace vrecon {

struct OpenOptions {
  std::optional<Path> rig_file;  ///< By default, rig.json in the folder, or beside the first recording.
  std::optional<Rig> rig;        ///< Instead of any file.
  FrameRange frames;
  bool without_poses = false;  ///< For calibrating: poses may be missing, and all are set to the identity.
  ClockOptions clocks;

  /// A folder in which the lists of long recordings' images may be kept, so that opening them again is quick.
  std::optional<Path> index_folder;
};

/// Opens any capture (docs/rigs.md): a capture folder; .mkv, .bag or .db3 recordings, or a folder of them; or live
/// cameras, as "realsense:" for all or "realsense:SERIAL" for each. Recordings bring their own lenses, so their rig
/// needs only poses.
std::unique_ptr<FrameSource> open_capture(std::span<const Path> paths, const OpenOptions& options = {});

/// What StageOptions::empty_room needs, from a capture of the same cameras with nobody in it.
std::vector<Image<std::uint16_t>> read_empty_room(std::span<const Path> paths, const Rig& rig);

}  // namespace vrecon
