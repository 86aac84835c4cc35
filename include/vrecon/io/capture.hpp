#pragma once

#include <memory>
#include <span>
#include <vrecon/io/capture_folder.hpp>
#include <vrecon/option_table.hpp>

namespace vrecon {

/// How open_capture finds the rig, and which frames it reads.
struct OpenOptions {
  std::optional<Path> rig_file;  ///< The default is rig.json in the folder, or beside the first recording.
  std::optional<Rig> rig;        ///< If this is given, no rig file is read.
  FrameRange frames;
  bool without_poses = false;  ///< For calibrating: poses may be missing, and all become the identity.
  ClockOptions clocks;

  /// A folder in which the lists of long recordings' images may be kept, so that opening them again is quick.
  std::optional<Path> index_folder;
  /// If only points that are this far apart are to be coloured, large JPEGs are decoded no larger than that needs, and
  /// the rig's colour lenses are scaled to match. That saves most of their time and memory. Jobs set it to their voxel
  /// size, unless they make textures.
  std::optional<float> color_spacing_m;
};

/// Opens any capture (docs/rigs.md): a capture folder; .mkv, .bag or .db3 recordings, or a folder of them; or live
/// cameras, as "realsense:" for all or "realsense:SERIAL" for each. Recordings bring their own lenses, so their rig
/// needs only poses.
std::unique_ptr<FrameSource> open_capture(std::span<const Path> paths, const OpenOptions& options = {});

/// Returns those of the options that programs offer. `options` must outlive the result.
std::vector<Option> option_table(OpenOptions& options);

/// Returns each camera's depth of the room, for SubjectOptions::empty_room, from a capture with nobody in it.
std::vector<Image<std::uint16_t>> read_empty_room(std::span<const Path> paths, const Rig& rig);

}  // namespace vrecon
