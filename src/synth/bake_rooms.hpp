#pragma once

#include <vrecon/core/progress.hpp>

#include "synth/cast.hpp"

namespace vrecon {

/// Writes about `count` views of random rooms to folder/train, and a fortieth as many, of unseen figures, to
/// folder/validation. PersonNet learns from them. Files that this seed has already put there are kept.
void bake_room_views(const Cast& cast, int count, std::uint32_t seed, const Path& folder,
                     const Progress& progress = {});

}  // namespace vrecon
