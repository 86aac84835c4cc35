#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/io/rig_jobs.hpp>

#include "calibration/calibration.hpp"
#include "io/board/board.hpp"

namespace vrecon {

RigCalibration calibrate_rig(FrameSource& source, CalibrationTarget target, const Progress& progress) {
  constexpr int kBoardFrames = 80, kPersonFrames = 20;
  RigCalibration result{source.rig(), target};
  std::vector<TargetSighting> sightings;
  bool board_seen = false;
  std::vector<FrameSet> frames;
  const int count = int(std::min<std::int64_t>(target == CalibrationTarget::kPerson ? kPersonFrames : kBoardFrames,
                                               source.size().value_or(kBoardFrames)));
  int shown = 0;
  source.sample(count, target != CalibrationTarget::kPerson, [&](FrameSet frame) {
    validate(frame, result.rig);
    TargetSighting& sighting = sightings.emplace_back(frame.views.size());
    parallel_for(std::ssize(sighting), [&](std::int64_t c) {
      sighting[c] = find_board(frame.views[c], result.rig.cameras[c]);
      frame.views[c].color = {};
    });
    board_seen |= std::ranges::any_of(sighting, [](const std::vector<Vec3>& corners) { return !corners.empty(); });
    if (std::ssize(frames) * count <= shown * kPersonFrames) frames.push_back(std::move(frame));
    if (progress) progress(shown + 1, count);
    ++shown;
  });
  if (frames.empty()) throw Error("the capture has no frame that can be read");

  if (target == CalibrationTarget::kAuto)
    result.target = board_seen ? CalibrationTarget::kBoard : CalibrationTarget::kPerson;
  if (result.target == CalibrationTarget::kBoard) {
    if (!board_seen)
      throw Error(
          "no camera sees the board; expected the one that --print-board draws, with squares of 30 pixels or more in "
          "the photos");
    result.gap_m = calibrate_from_target(result.rig, sightings);
  } else {
    result.gap_m = calibrate_from_person(result.rig, frames);
  }
  result.found_floor = stand_on_floor(result.rig, frames);
  return result;
}

}  // namespace vrecon
