#pragma once

#include <functional>

#include "io/photos/photo_poses.hpp"

namespace vrecon {

/// Returns whether each photo is used. Up to kMaxPhotos of the object are chosen by farthest-point sampling of their
/// viewing directions. The photos of the room alone that this comes across are kept besides, up to as many again.
/// `shows_object` is asked only where there is a choice to make, since it has to read a mask.
std::vector<bool> choose_photos(const std::vector<PosedFile>& files,
                                const std::function<bool(const PosedFile&)>& shows_object);

}  // namespace vrecon
