#pragma once

#include <vrecon/depth/depth_map.hpp>

/// Fitting the cameras' poses to what they measured of the same subject.
namespace vrecon {

/// One view's subject as points with normals, in its camera's frame.
struct Scan {
  int camera = 0;
  Crop crop;
  Image<Vec3> points_m, normals;  ///< The normal is 0 at edges and grazing angles, and off the subject.
  Image<float> free_m;            ///< As in DepthMap.
  std::vector<int> samples;       ///< Some pixels that have a normal, spread evenly.
  float noise_m = 0;              ///< The median distance of a point from the smoothed surface.
};
using Moment = std::vector<Scan>;

/// The scans of prepared views, or of a frame that has masks.
Moment scan_maps(std::span<const DepthMap> maps);
Moment scan_frame(const FrameSet& frame, const Rig& rig);

struct RegistrationOptions {
  std::vector<int> fixed = {0}, moving;  ///< Other cameras are left out.
  float first_reach_m = 0.05f;           ///< How wrong the poses may be.
  int steps = 14;
  int stride = 1;  ///< Uses one in so many samples.

  /// How far each camera is expected to turn about, and the subject to shift along, the world's axes.
  Vec3 turn_rad = Vec3::Constant(0.02f), shift_m = Vec3::Constant(0.02f);
};

/// How well the moving cameras' scans fit all others.
struct Agreement {
  std::optional<float> gap_m;  ///< The median, noise included, where two cameras see the same surface.
  float matched = 0;           ///< The share of samples that another camera measured too, within a few millimetres.
  float denied = 0;            ///< The share that lie where another camera saw empty space.
};

Agreement measure_agreement(std::span<const Moment> moments, std::span<const Pose> poses,
                            const RegistrationOptions& options);

/// Of each camera with all others.
std::vector<Agreement> measure_each(std::span<const Moment> moments, std::span<const Pose> poses);

std::vector<Pose> poses_of(const Rig& rig);

/// Iterative closest points, point to plane, over all pairs of cameras at once. Each pose is a world_from_camera.
void register_scans(std::span<const Moment> moments, std::span<Pose> poses, const RegistrationOptions& options);

/// Corrects poses that are up to a few centimetres off. The first camera stays, and so does every camera that is
/// already as good as depth can tell. Returns how far each correction moves the subject.
std::vector<float> refine_poses(Rig& rig, std::span<const Moment> moments);

}  // namespace vrecon
