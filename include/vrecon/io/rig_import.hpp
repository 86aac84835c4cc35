#pragma once

#include <span>
#include <vrecon/core/files.hpp>
#include <vrecon/io/partial_rig.hpp>

namespace vrecon {

/// Merges what recordings and other tools' calibration files say about a rig (docs/rigs.md). Each file's kind is told
/// from its contents.
PartialRig import_rig(std::span<const Path> files, const KinectModes& modes = {});

}  // namespace vrecon
