#pragma once

#include "calibration/registration.hpp"

/// Telling how well the cameras agree, and which of them has moved. Stored captures and live cameras share this.
namespace vrecon {

/// Returns how badly the cameras' scans fit each other: the median gap where they overlap, plus a penalty for surface
/// that lies where another camera saw empty space. So views that no longer overlap at all are the worst, and not the
/// best.
float misfit_m(std::span<const Moment> moments, std::span<const Pose> poses);

/// Returns the misfit that the sensors' noise alone explains.
float noise_misfit_m(std::span<const Moment> moments);

/// Returns whether a misfit is more than the usual one's variation from frame to frame.
bool is_unusual(float misfit_m, float usual_m);

/// Returns the poses after all cameras but the first are roughly fitted to these scans.
std::vector<Pose> fit_roughly(std::span<const Moment> moments, std::vector<Pose> poses);

/// Returns the poses after one camera is fitted to the others anew. It may have turned by any angle that keeps the
/// subject in its view.
std::vector<Pose> refit_camera(std::span<const Moment> moments, std::vector<Pose> poses, int camera);

struct Bump {
  int camera = 0;
  std::vector<Pose> poses;  ///< Those of all cameras afterwards.
  float shift_m = 0;        ///< How far the camera's motion displaced the subject in its view.
};

/// Returns the camera whose motion explains why these scans no longer fit, if there is one: one new pose for it must
/// bring every moment back to about the usual misfit. `before` is the last moment at which the poses held, or is empty.
std::optional<Bump> find_bump(std::span<const Moment> moments, const std::vector<Pose>& poses, float usual_m,
                              const Moment& before);

Warning describe_bump(const Camera& camera, float shift_m, std::int64_t frame);

}  // namespace vrecon
