#pragma once

#include "calibration/capture_scans.hpp"

namespace vrecon {

/// A stretch of a capture through which the cameras stand still and keep step.
struct RigEpoch {
  std::int64_t first_index = 0;  ///< The index of its first frame in the capture. It lasts until the next epoch.
  std::vector<Pose> poses;
  std::vector<int> frame_shifts;      ///< Camera c's image of a moment is this many frames later than its number says.
  std::vector<std::int64_t> samples;  ///< The indices of the frames that it was found from.

  std::optional<int> moved_camera;  ///< Set if it begins because a camera moved.
  float moved_m = 0;                ///< How far that displaced the subject in its view.
};

struct RigTimeline {
  std::vector<RigEpoch> epochs;      ///< At least one.
  std::vector<float> corrections_m;  ///< For each camera, how far its first epoch's correction moves the subject.
};

using PlaneFinder = std::function<std::vector<std::vector<RoomPlane>>(std::int64_t number)>;

/// Finds how a rig's cameras really stand and keep step, all through a capture. It compares them in a few frames from
/// its beginning to its end, and bisects for the frame at which something changes. So the result does not depend on
/// which frames are then made, and its cost grows only with the logarithm of the capture's length. `planes_in`, if
/// given, returns the planes that each camera saw in the frame of a number.
RigTimeline find_timeline(const Rig& rig, CaptureScans& scans, int sample_count, const PlaneFinder& planes_in = {});

/// Returns a warning for each camera that moves or is out of step.
std::vector<Warning> describe(const RigTimeline& timeline, const Rig& rig, const CaptureScans& scans);

}  // namespace vrecon
