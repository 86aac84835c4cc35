#pragma once

#include <vrecon/camera/frame_source.hpp>
#include <vrecon/core/names.hpp>
#include <vrecon/core/progress.hpp>

/// What vrecon-rig calibrate and check do.
namespace vrecon {

enum class CalibrationTarget : std::uint8_t {
  kAuto,  ///< The board if any camera sees it, and otherwise the person.
  kBoard,
  kPerson,
};

inline constexpr Names<CalibrationTarget, 3> kTargetNames = {
    {{"auto", CalibrationTarget::kAuto}, {"board", CalibrationTarget::kBoard}, {"person", CalibrationTarget::kPerson}}};

struct RigCalibration {
  Rig rig;
  CalibrationTarget target = CalibrationTarget::kAuto;  ///< The one that was used.
  float gap_m = 0;           ///< The median gap that is left between the worst camera and the others.
  bool found_floor = false;  ///< If so, it is at y = 0.
};

/// Finds the poses of a capture's cameras, with no first guess. Throws, naming a camera, if it cannot.
RigCalibration calibrate_rig(FrameSource& source, CalibrationTarget target = CalibrationTarget::kAuto,
                             const Progress& progress = {});

struct RigCheck {
  /// For each camera, the median distance from its surface to the others', in the stretch of the capture where that is
  /// largest. There is none if they share too little.
  std::vector<std::optional<float>> disagreement_m;
  std::vector<Warning> faults;  ///< Each names a camera that moves in mid-capture, or is whole frames out of step.
  std::optional<std::string> misfit;  ///< Names a camera whose view does not fit at all, and the likely cause.

  /// The subject from the front and the side, and three level slices through it, in each camera's colour.
  Image<Rgb> picture;
};

inline constexpr std::array<std::pair<std::string_view, Rgb>, kMaxCameras> kCameraColors = {
    {{"red", {240, 60, 50}},
     {"green", {60, 210, 70}},
     {"blue", {70, 120, 255}},
     {"yellow", {245, 220, 50}},
     {"magenta", {230, 70, 230}},
     {"cyan", {60, 220, 230}},
     {"orange", {255, 150, 40}},
     {"white", {240, 240, 240}}}};

/// Tests the given poses against frames from all over a capture. Throws if no camera sees a subject.
RigCheck check_rig(FrameSource& source);

}  // namespace vrecon
