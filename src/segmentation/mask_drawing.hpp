#pragma once

#include "segmentation/selection.hpp"

namespace vrecon {

/// Carries a selection over from a camera's level view to its whole depth image. The mask marks only measured pixels.
Image<std::uint8_t> draw_mask(const Image<std::uint16_t>& depth, const Camera& camera,
                              const BackgroundModel& background, const CaptureVolume& volume, const SurfaceGraph& graph,
                              const Image<int>& patches, const Selection& selection);

}  // namespace vrecon
