#pragma once

#include <memory>
#include <vrecon/depth/depth_map.hpp>

#include "depth/room_planes.hpp"

/// Registration of depth cameras to each other by iterative closest points (ICP), over all pairs of cameras and several
/// frames at once. The poses minimise the robust point-to-plane energy (Chen and Medioni 1992)
///
///     w * sum over matches (p, q, n) of log(1 + (n . (T_a p - T_b q))^2 / c^2)
///       + sum over cameras k of |twist(T_k, given T_k) / sigma|^2
///
/// Here T_k is camera k's world_from_camera. The point p is a sample of camera a, and q is the point that camera b
/// measured in the pixel that p projects to (projective association). n is the mean of their normals. The scale c of
/// the Cauchy loss shrinks from step to step, and w limits how much all matches together count against the prior.
///
/// Cameras in a ring share only narrow strips of the subject, which leave some motions nearly free. The floor and the
/// walls hold those: where two cameras see the same plane, the distances between their two fits of it join the matches.
/// The subject's outlines are not used. A mask's edge is known only to a pixel, and fitting to it made the poses worse.
namespace vrecon {

/// One view of the subject as points with normals, in its camera's frame.
struct Scan {
  struct Sample {
    Vec3 point_m, normal;
  };
  struct Pixels {
    Image<Vec3> points_m;  ///< A point is 0 where nothing was measured.
    Image<Vec3> normals;   ///< A normal is 0 at edges and grazing angles, and off the subject.
    Image<float> free_m;   ///< The depth up to which the camera saw empty space, as in DepthMap.
  };

  int camera = 0;  ///< The camera's index in the rig.
  Crop crop;       ///< Its viewpoint is at the origin, so that it projects points of the camera's frame.
  std::shared_ptr<const Pixels> pixels;  ///< The copies of a scan share these.
  std::vector<Sample> samples;           ///< The pixels that ICP matches. They have normals and are spread evenly.
  float noise_m = 0;                     ///< The median distance of a point from the smoothed surface.
};

/// The scans that the cameras took at the same time.
using Moment = std::vector<Scan>;

Moment scan_maps(std::span<const DepthMap> maps);

/// Prepares the views of a frame that has masks, with its occlusions marked, and makes a scan of each.
Moment scan_frame(const FrameSet& frame, const Rig& rig);

/// A camera that is neither in `fixed` nor in `moving` is left out.
struct RegistrationOptions {
  std::vector<int> fixed = {0};  ///< These cameras are matched against, and keep their poses.
  std::vector<int> moving;       ///< These cameras' poses are solved for.
  float first_reach_m = 0.05f;   ///< How wrong the poses may be. It sets the first step's search distance.
  float final_reach_m = 0.006f;  ///< The search distance shrinks down to this.
  int steps = 14;                ///< The number of Gauss-Newton steps, each of which matches the samples afresh.
  int stride = 1;                ///< One in so many samples is used. Larger strides are faster and noisier.

  /// The prior's standard deviations: how far each camera is expected to turn about the world's axes, and how far its
  /// view of the subject is expected to shift along them.
  Vec3 turn_rad = Vec3::Constant(0.02f);
  Vec3 shift_m = Vec3::Constant(0.02f);

  std::span<const std::vector<RoomPlane>> planes;  ///< Empty, or the planes that each camera saw.
};

/// How well the moving cameras' scans fit all others.
struct Agreement {
  /// The median point-to-plane distance, noise included, where two cameras see the same surface. It is empty if they
  /// share too little.
  std::optional<float> gap_m;
  float matched = 0;    ///< The share of samples that another camera measured too, within a few millimetres.
  float violating = 0;  ///< The share of samples that lie where another camera saw empty space.
};

/// Compares the scans under `poses`, which are world_from_camera, for the pairs of cameras that `options` selects.
Agreement measure_agreement(std::span<const Moment> moments, std::span<const Pose> poses,
                            const RegistrationOptions& options);

std::vector<Agreement> measure_each(std::span<const Moment> moments, std::span<const Pose> poses);

/// Returns the mean distance by which a camera's view of the subject moves if its pose is replaced by `corrected`.
float mean_shift_m(std::span<const Moment> moments, std::span<const Pose> poses, int camera, const Pose& corrected);

/// Returns whether two of a rig's cameras, or its only one, see enough of a subject to judge the rig by.
bool can_be_compared(const Moment& moment, std::size_t cameras);

std::vector<Pose> poses_of(const Rig& rig);

/// Minimises the energy above. `poses` are world_from_camera; they are the first guess and the prior's mean, and are
/// replaced by the result.
void register_scans(std::span<const Moment> moments, std::span<Pose> poses, const RegistrationOptions& options);

/// Corrects poses that are up to a few centimetres off. The first camera stays, and so does every camera that is
/// already as good as depth can tell. Returns, for each camera, how far its correction moves the subject, in metres.
std::vector<float> refine_poses(Rig& rig, std::span<const Moment> moments,
                                std::span<const std::vector<RoomPlane>> planes = {});

}  // namespace vrecon
