#pragma once

#include <vrecon/camera/frame.hpp>

namespace vrecon {

/// An endless capture of a figure that swings its limbs, before three cameras of 640 x 576 pixels. The GPU targets lack
/// the simulator, so the figure is made of capsules.
class CapsuleCapture {
 public:
  CapsuleCapture();

  const Rig& rig() const { return rig_; }

  /// Returns a copy of a frame that was recorded beforehand.
  FrameSet frame(int number) const;

 private:
  Rig rig_;
  std::vector<FrameSet> poses_;
};

}  // namespace vrecon
