#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/io/rig_jobs.hpp>

#include "calibration/calibration.hpp"
#include "io/board/board.hpp"

namespace vrecon {
namespace {

// The board is looked for in this many frames. Only its corners are kept, so they cost little memory.
constexpr int kBoardFrames = 80;

// The depth of this many frames is kept, to calibrate from the person and to find the floor.
constexpr int kDepthFrames = 20;

/// What calibration needs of a capture.
struct Observations {
  std::vector<TargetSighting> board_sightings;  ///< There is one for each frame that was read.
  std::vector<FrameSet> depth_frames;           ///< These are spread evenly over the capture, and have no colour.

  bool board_seen() const {
    for (const TargetSighting& sighting : board_sightings) {
      for (const std::vector<Vec3>& corners : sighting) {
        if (!corners.empty()) return true;
      }
    }
    return false;
  }
};

/// Reads frames from all over the capture, and looks for the board in them unless the target is the person.
Observations observe(FrameSource& source, const Rig& rig, CalibrationTarget target, const Progress& progress) {
  const bool with_color = target != CalibrationTarget::kPerson;
  const int wanted = with_color ? kBoardFrames : kDepthFrames;
  const FrameStore* store = source.store();
  const int count = store != nullptr ? int(std::min<std::int64_t>(wanted, std::ssize(store->index().numbers))) : wanted;

  Observations observations;
  int frames_read = 0;
  sample_frames(source, count, with_color, [&](FrameSet frame) {
    validate(frame, rig);
    TargetSighting& sighting = observations.board_sightings.emplace_back(frame.views.size());
    parallel_for(std::ssize(sighting), [&](std::int64_t c) {
      sighting[c] = find_board(frame.views[c], rig.cameras[c]);
      frame.views[c].color = {};
    });
    // A frame is kept whenever the share kept so far has fallen to the share that has been read.
    if (std::ssize(observations.depth_frames) * count <= frames_read * kDepthFrames) {
      observations.depth_frames.push_back(std::move(frame));
    }
    ++frames_read;
    if (progress) progress(frames_read, count);
  });
  if (observations.depth_frames.empty()) throw Error("the capture has no frame that can be read");
  return observations;
}

}  // namespace

RigCalibration calibrate_rig(FrameSource& source, CalibrationTarget target, const Progress& progress) {
  RigCalibration result{.rig = source.rig(), .target = target};
  const Observations observations = observe(source, result.rig, target, progress);
  if (target == CalibrationTarget::kAuto) {
    result.target = observations.board_seen() ? CalibrationTarget::kBoard : CalibrationTarget::kPerson;
  }
  if (result.target == CalibrationTarget::kBoard) {
    if (!observations.board_seen()) {
      throw Error(
          "no camera sees the board; expected vrecon's own calibration board, with squares of 30 pixels or more in "
          "the photos");
    }
    result.gap_m = calibrate_from_target(result.rig, observations.board_sightings);
  } else {
    result.gap_m = calibrate_from_person(result.rig, observations.depth_frames);
  }
  result.found_floor = stand_on_floor(result.rig, observations.depth_frames);
  return result;
}

}  // namespace vrecon
