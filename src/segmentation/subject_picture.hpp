#pragma once

#include <vrecon/camera/frame.hpp>

namespace vrecon {

/// Returns a small picture of each camera's depth, upright, shaded and side by side. What the mask keeps is orange, or
/// violet where it has no depth. What it drops is grey.
Image<Rgb> draw_subjects(const FrameSet& frame, const Rig& rig);

}  // namespace vrecon
