#pragma once

#include <vrecon/camera/frame.hpp>

#include "segmentation/background_model.hpp"
#include "segmentation/selection.hpp"

namespace vrecon {

/// Carries a selection over from a camera's level view to its whole depth image. The mask marks only measured pixels.
Image<std::uint8_t> draw_mask(const Image<std::uint16_t>& depth, const Camera& camera,
                              const BackgroundModel& background, const CaptureVolume& volume, const SurfaceGraph& graph,
                              const Image<int>& patches, const Selection& selection);

/// Adds to a view's mask the holes in its depth that are part of a subject, such as dark hair and cloth. A hole joins
/// only on evidence: another camera measured the subject there, at one of `elsewhere_m`; or the room gives a depth
/// there when nobody is in the way; or it is small, borders largely on the subject, and is either dark in `photo` or
/// enclosed by measured pixels.
void add_holes_to_mask(View& view, const Image<Rgb>& photo, const Camera& camera, const BackgroundModel& background,
                       std::span<const Vec3> elsewhere_m);

/// Returns a small picture of each camera's depth, upright, shaded and side by side. What the mask keeps is orange, or
/// violet where it has no depth. What it drops is grey.
Image<Rgb> draw_subjects(const FrameSet& frame, const Rig& rig);

}  // namespace vrecon
