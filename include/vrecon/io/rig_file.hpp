#pragma once

#include <vrecon/core/files.hpp>
#include <vrecon/io/partial_rig.hpp>

namespace vrecon {

/// Reads and validates a rig.json (docs/capture.md).
Rig read_rig(const Path& path);

/// Validates a rig and writes it, over any file of that name.
void write_rig(const Path& path, const Rig& rig);

/// Reads a rig.json from which fields may be left out.
PartialRig read_partial_rig(const Path& path);

/// Returns the text of a rig.json, in which the unknown fields are left out.
std::string rig_json(const PartialRig& partial);

/// Writes that text. It replaces another rig.json, but no other kind of file.
void write_partial_rig(const Path& path, const PartialRig& partial);

}  // namespace vrecon
