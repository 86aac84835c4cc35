#pragma once

#include <optional>
#include <vrecon/nn/tensor_file.hpp>

namespace vrecon {

inline constexpr const char* kGeoNetFile = "geonet.safetensors";
inline constexpr const char* kColorNetFile = "colornet.safetensors";

/// The file of this name in `folder`, if that has it, or else the one that is compiled into the library.
/// Throws if `folder` has neither network's weights.
TensorFile load_weights(std::string_view name, const std::optional<Path>& folder = {});

}  // namespace vrecon
