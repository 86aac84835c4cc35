#pragma once

#include <memory>

#include "train/learner.hpp"

/// Small re-implementations of the networks that Function4D is compared with. They are not their authors' systems.
namespace vrecon::experiments {

/// Makes an untrained network on the CPU. The names are:
/// - `depth-only` and `rgbd`: the paper's GeoNet without the PSDF;
/// - `pifu`: multi-view PIFu (Saito et al. 2019), from colour and masks alone;
/// - `ifnet`: an IF-Net (Chibane et al. 2020).
/// Colour must be registered to depth.
std::unique_ptr<Learner> make_rival(std::string_view name);

}  // namespace vrecon::experiments
