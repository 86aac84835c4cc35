#pragma once

#include <optional>
#include <vrecon/core/files.hpp>

namespace vrecon {

inline constexpr const char* kGeoNetFile = "geonet.safetensors";
inline constexpr const char* kColorNetFile = "colornet.safetensors";

/// The file of this name in `folder`, if that has it, or else the one that comes with vrecon.
/// Throws if `folder` has neither network's weights.
Path find_weights(const char* name, const std::optional<Path>& folder = {});

}  // namespace vrecon
