#pragma once

#include <vrecon/camera/frame.hpp>

#include "segmentation/background_model.hpp"

namespace vrecon {

/// Adds to a view's mask the holes in its depth that are part of a subject, such as dark hair and cloth. A hole joins
/// only on evidence: another camera measured the subject there, at one of `elsewhere_m`; or the room gives a depth
/// there when nobody is in the way; or it is small, borders largely on the subject, and is either dark in `photo` or
/// enclosed by measured pixels.
void add_holes_to_mask(View& view, const Image<Rgb>& photo, const Camera& camera, const BackgroundModel& background,
                       std::span<const Vec3> elsewhere_m);

}  // namespace vrecon
