#pragma once

#include <vrecon/sensor/intake.hpp>

#include "calibration/rig_timeline.hpp"
#include "segmentation/subject_segmenter.hpp"

namespace vrecon {

/// How the cameras stand, and what their room is like, from some frame on.
struct Setting {
  std::int64_t first_frame = 0;
  Rig rig;
  std::optional<SubjectSegmenter> segmenter;
};

struct SurveyedTake {
  Survey survey;
  std::vector<Setting> settings;  ///< There is at least one. The first also holds before its first frame.
  std::vector<FrameSet> frames;   ///< These are the few that were looked at first, with masks but without photos.
  bool is_whole = false;          ///< Any frame could be looked at, so the settings hold for all of them.
};

/// Does what Intake::survey says.
SurveyedTake survey_take(FrameSource& source, const Rig& rig, const StageOptions& options, bool correct_rig);

bool lacks_masks(const FrameSet& frame);

/// Throws if options for finding the subjects are given, although the frames have masks.
void refuse_options_for_masks(const StageOptions& options);

/// Gives the rig an up, if it has none, from these frames.
void settle_up(Rig& rig, std::span<const FrameSet> frames, const StageOptions& options);

}  // namespace vrecon
