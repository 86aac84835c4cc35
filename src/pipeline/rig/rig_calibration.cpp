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

struct CalibrationInput {
  std::vector<TargetDetection> board_detections;  ///< One for each frame that was read.
  std::vector<FrameSet> depth_frames;             ///< Spread evenly over the capture, without colour.
  bool board_seen = false;
};

/// Reads frames from all over the capture, and looks for the board in them unless the target is the person.
CalibrationInput read_input(FrameSource& source, const Rig& rig, CalibrationTarget target, const Progress& progress) {
  const bool with_color = target != CalibrationTarget::kPerson;
  const int wanted = with_color ? kBoardFrames : kDepthFrames;
  const FrameStore* store = source.store();
  const int count = store != nullptr ? int(std::min<std::int64_t>(wanted, std::ssize(store->index().numbers))) : wanted;

  CalibrationInput input;
  int frames_read = 0;
  sample_frames(source, count, with_color, [&](FrameSet frame) {
    validate(frame, rig);
    TargetDetection& detection = input.board_detections.emplace_back(frame.views.size());
    parallel_for(std::ssize(detection), [&](std::int64_t c) {
      detection[c] = find_board(frame.views[c], rig.cameras[c]);
      frame.views[c].color = {};
    });
    for (const std::vector<Vec3>& corners : detection) input.board_seen = input.board_seen || !corners.empty();
    // A frame is kept whenever the share kept so far has fallen to the share that has been read.
    if (std::ssize(input.depth_frames) * count <= frames_read * kDepthFrames) {
      input.depth_frames.push_back(std::move(frame));
    }
    ++frames_read;
    if (progress) progress(frames_read, count);
  });
  if (input.depth_frames.empty()) throw Error("the capture has no frame that can be read");
  return input;
}

}  // namespace

RigCalibration calibrate_rig(FrameSource& source, CalibrationTarget target, const Progress& progress) {
  RigCalibration result{.rig = source.rig(), .target = target};
  const CalibrationInput input = read_input(source, result.rig, target, progress);
  if (target == CalibrationTarget::kAuto) {
    result.target = input.board_seen ? CalibrationTarget::kBoard : CalibrationTarget::kPerson;
  }
  if (result.target == CalibrationTarget::kBoard) {
    if (!input.board_seen) {
      throw Error(
          "no camera sees the board; expected vrecon's own calibration board, with squares of 30 pixels or more in "
          "the photos");
    }
    result.gap_m = calibrate_from_target(result.rig, input.board_detections);
  } else {
    result.gap_m = calibrate_from_person(result.rig, input.depth_frames);
  }
  result.found_floor = stand_on_floor(result.rig, input.depth_frames);
  return result;
}

}  // namespace vrecon
