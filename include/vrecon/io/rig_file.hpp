#pragma once

#include <vrecon/core/files.hpp>
#include <vrecon/sensor/rig.hpp>

namespace vrecon {

/// Reads and validates a rig.json (docs/capture.md).
Rig read_rig(const Path& path);
void write_rig(const Path& path, const Rig& rig);

}  // namespace vrecon
