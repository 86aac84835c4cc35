#pragma once

#include <optional>
#include <vrecon/nn/tensor_file.hpp>

namespace vrecon {

/// This is the name of GeoNet's weights file.
inline constexpr const char* kGeoNetFile = "geonet.safetensors";
/// This is the name of ColorNet's weights file.
inline constexpr const char* kColorNetFile = "colornet.safetensors";
/// This is the name of PersonNet's weights file.
inline constexpr const char* kPersonNetFile = "personnet.safetensors";

/// Returns the file of this name in `folder`, if it is there, or else the one that is compiled into the library.
/// Throws an Error if a folder is given that has no network's weights.
TensorFile load_weights(std::string_view name, const std::optional<Path>& folder = {});

}  // namespace vrecon
