#pragma once

#include <span>
#include <vrecon/core/files.hpp>
#include <vrecon/io/rig_facts.hpp>

namespace vrecon {

/// A Kinect's factory calibration holds for every mode, so a lens is known only once its mode is.
struct KinectModes {
  std::string depth;  ///< Such as NFOV_UNBINNED.
  std::string color;  ///< Such as 720P.
};

/// Merges what recordings and other tools' calibration files say about a rig (docs/rigs.md). Each file's kind is told
/// from its contents.
RigFacts import_rig(std::span<const Path> files, const KinectModes& modes = {});

}  // namespace vrecon
