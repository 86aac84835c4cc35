#pragma once

#include <vrecon/core/files.hpp>
#include <vrecon/io/partial_rig.hpp>

namespace vrecon {

/// Reads and validates a rig.json (docs/capture.md).
Rig read_rig(const Path& path);
void write_rig(const Path& path, const Rig& rig);

/// Reads a rig.json from which fields may be left out.
PartialRig read_partial_rig(const Path& path);

/// The text of a rig.json, without what is unknown.
std::string rig_json(const PartialRig& facts);

/// Writes that text. It replaces another rig.json, but no other kind of file.
void write_partial_rig(const Path& path, const PartialRig& facts);

}  // namespace vrecon
