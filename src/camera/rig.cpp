#include <Eigen/Eigenvalues>
#include <cmath>
#include <span>
#include <vrecon/camera/rig.hpp>
#include <vrecon/core/error.hpp>

namespace vrecon {
namespace {

constexpr float kRotationTolerance = 0.02f;  ///< No entry of R^T R may differ from the identity's by this much.
constexpr float kMinDepthUnitM = 1e-6f, kMaxDepthUnitM = 1;
constexpr float kMaxColorBaselineM = 1;  ///< A camera's colour lens may be this far from its depth lens.

/// Throws unless the pose is a rotation and a translation.
void validate(const Pose& pose, const std::string& camera, const char* field) {
  if (!pose.matrix().allFinite()) throw Error("{}: {} holds a value that is not a finite number", camera, field);
  const Eigen::Matrix3f rotation = pose.linear();
  const float deviation = (rotation.transpose() * rotation - Eigen::Matrix3f::Identity()).cwiseAbs().maxCoeff();
  if (!(deviation < kRotationTolerance)) {
    throw Error(
        "{}: {} is not rigid: its axes have lengths {:.4g}, {:.4g} and {:.4g}; expected 1 each, at right angles",
        camera, field, rotation.col(0).norm(), rotation.col(1).norm(), rotation.col(2).norm());
  }
  if (rotation.determinant() < 0) {
    throw Error("{}: {} is mirrored (determinant -1); expected a rotation, with camera axes x right, y down, z forward",
                camera, field);
  }
}

void validate(const Camera& camera) {
  if (!(camera.depth_unit_m >= kMinDepthUnitM && camera.depth_unit_m <= kMaxDepthUnitM)) {
    throw Error(
        "{}: depth_unit_m is {:g}; expected the metres in one step of the depth image, such as 0.001 for millimetres",
        camera.name, camera.depth_unit_m);
  }
  validate(camera.depth, camera.name + ": depth.");
  if (camera.color) validate(*camera.color, camera.name + ": color.");
  validate(camera.world_from_depth, camera.name, "world_from_depth");
  validate(camera.color_from_depth, camera.name, "color_from_depth");
  if (const float distance_m = camera.world_from_depth.translation().norm(); distance_m > kMaxFromOriginM) {
    throw Error(
        "{}: world_from_depth puts the camera {:.0f} m from the origin; expected metres, at most {:g} "
        "(is the translation in millimetres or centimetres?)",
        camera.name, distance_m, kMaxFromOriginM);
  }
  if (const float distance_m = camera.color_from_depth.translation().norm(); distance_m > kMaxColorBaselineM) {
    throw Error(
        "{}: color_from_depth puts the colour camera {:.1f} m from the depth camera; expected metres, at most {:g} "
        "(is the translation in millimetres?)",
        camera.name, distance_m, kMaxColorBaselineM);
  }
}

}  // namespace

void validate(const Rig& rig) {
  if (rig.cameras.empty() || rig.cameras.size() > kMaxCameras) {
    throw Error("the rig has {} cameras; expected 1 to {}", rig.cameras.size(), kMaxCameras);
  }
  if (!(rig.fps > 0 && std::isfinite(rig.fps))) throw Error("fps is {:g}; expected a positive number", rig.fps);
  if (rig.up && !(rig.up->allFinite() && rig.up->norm() > 1e-6f))
    throw Error("up has no length; expected a direction such as [0, 1, 0]");
  for (std::size_t i = 0; i < rig.cameras.size(); ++i) {
    const Camera& camera = rig.cameras[i];
    validate(camera);
    for (const Camera& other : std::span(rig.cameras).first(i)) {
      if (other.name == camera.name)
        throw Error("{}: two cameras have this name; expected a name for each", camera.name);
      const float span_m = (camera.world_from_depth.translation() - other.world_from_depth.translation()).norm();
      if (span_m > kMaxRigSpanM) {
        throw Error(
            "{}: world_from_depth puts the camera {:.0f} m from {}; expected metres, at most {:g} "
            "(is the translation in millimetres or centimetres?)",
            camera.name, span_m, other.name, kMaxRigSpanM);
      }
    }
  }
}

Rig transform(Rig rig, const Pose& target_from_source) {
  for (Camera& camera : rig.cameras) camera.world_from_depth = target_from_source * camera.world_from_depth;
  if (rig.up) rig.up = target_from_source.linear() * *rig.up;
  return rig;
}

Vec3 find_focus(const Rig& rig) {
  // Minimises the squared distances to the axes, and with a small weight those to a point ahead of each camera.
  constexpr float kAheadM = 2, kAheadWeight = 0.01f;
  Eigen::Matrix3f weights = Eigen::Matrix3f::Zero();
  Vec3 weighted_sum_m = Vec3::Zero();
  for (const Camera& camera : rig.cameras) {
    const Vec3 axis = camera.world_from_depth.linear().col(2);
    const Eigen::Matrix3f weight = Eigen::Matrix3f::Identity() - (1 - kAheadWeight) * axis * axis.transpose();
    weights += weight;
    weighted_sum_m += weight * (camera.world_from_depth.translation() + kAheadM * axis);
  }
  return weights.inverse() * weighted_sum_m;
}

Vec3 up_direction(const Rig& rig) {
  // The mean of the images' unit up vectors is at least this long if they lie within about 45 degrees of it.
  constexpr float kMinAgreement = 0.7f;
  // The images' up vectors count this much beside the cameras' offsets in metres. They settle the plane of the ring
  // when there are only two cameras.
  constexpr float kImageAxisWeight = 0.1f;

  if (rig.up) return rig.up->normalized();
  const auto count = static_cast<float>(rig.cameras.size());
  Vec3 mean_top = Vec3::Zero(), mean_forward = Vec3::Zero(), center = Vec3::Zero();
  for (const Camera& camera : rig.cameras) {
    mean_top -= camera.world_from_depth.linear().col(1) / count;
    mean_forward += camera.world_from_depth.linear().col(2) / count;
    center += camera.world_from_depth.translation() / count;
  }
  if (mean_top.norm() > kMinAgreement) return mean_top.normalized();

  // The images' tops disagree, so the cameras lie on their sides. They still stand in a level ring, and their images'
  // y axes are then level too. Up is the direction in which those vectors spread least.
  Eigen::Matrix3f scatter = Eigen::Matrix3f::Zero();
  for (const Camera& camera : rig.cameras) {
    const Vec3 offset = camera.world_from_depth.translation() - center;
    const Vec3 image_y = camera.world_from_depth.linear().col(1);
    scatter += offset * offset.transpose() + kImageAxisWeight * image_y * image_y.transpose();
  }
  const Vec3 axis = Eigen::SelfAdjointEigenSolver<Eigen::Matrix3f>().computeDirect(scatter).eigenvectors().col(0);

  // Cameras usually look down a little, which gives the sign.
  return axis.dot(mean_top - mean_forward) >= 0 ? axis : Vec3(-axis);
}

}  // namespace vrecon
