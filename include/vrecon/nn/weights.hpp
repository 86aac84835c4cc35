#pragma once

#include <optional>
#include <vrecon/nn/tensor_file.hpp>

namespace vrecon {

inline constexpr const char* kGeoNetFile = "geonet.safetensors";
inline constexpr const char* kColorNetFile = "colornet.safetensors";
inline constexpr const char* kPersonNetFile = "personnet.safetensors";

/// Returns the file of this name in `folder`, if it is there, or else the one that is compiled into the library.
/// Throws an Error if a folder is given that has no network's weights.
TensorFile load_weights(std::string_view name, const std::optional<Path>& folder = {});

}  // namespace vrecon
