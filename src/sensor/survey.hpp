#pragma once

#include <vrecon/sensor/intake.hpp>

#include "calibration/rig_timeline.hpp"
#include "segmentation/subject_segmenter.hpp"
#include "segmentation/up.hpp"

namespace vrecon {

inline constexpr int kRoomFrames = 4;

/// How the cameras stand, and what their room is like, from some frame on.
struct RigState {
  std::int64_t first_frame = 0;
  Rig rig;
  std::optional<SubjectSegmenter> segmenter;
};

struct SurveyedCapture {
  Survey survey;
  std::vector<RigState> rig_states;  ///< At least one. The first also holds before its first frame.
  std::vector<FrameSet> frames;      ///< The few that were looked at first, with masks but without photos.
};

/// Does what Intake::survey says. It starts from these frames, and looks at others if there is a store.
SurveyedCapture survey_capture(std::vector<FrameSet> frames, const FrameStore* store, const Rig& rig,
                               const IntakeOptions& options);

bool lacks_masks(const FrameSet& frame);

/// Throws if options for finding the subjects are given, although the frames have masks.
void refuse_options_for_masks(const SubjectOptions& options);

}  // namespace vrecon
