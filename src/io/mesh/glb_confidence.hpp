#pragma once

#include <span>
#include <vrecon/core/files.hpp>
#include <vrecon/core/types.hpp>

namespace vrecon {

/// Returns the attribute _CONFIDENCE, which Assimp leaves out, or none if the file has none for these vertices. Assimp
/// reorders them, so they are looked up by their positions.
std::vector<float> read_glb_confidence(const Path& path, std::span<const Vec3> vertices);

}  // namespace vrecon
