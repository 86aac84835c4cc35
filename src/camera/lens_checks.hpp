#pragma once

#include <optional>
#include <string_view>
#include <vector>
#include <vrecon/camera/lens.hpp>
#include <vrecon/core/warning.hpp>

namespace vrecon {

/// Returns a warning for each of a camera's lenses that seems to belong to images of another size.
std::vector<Warning> check_lenses(std::string_view camera, const std::optional<Lens>& depth,
                                  const std::optional<Lens>& color);

}  // namespace vrecon
