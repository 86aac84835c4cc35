#include <Eigen/Eigenvalues>
#include <cmath>
#include <span>
#include <vrecon/camera/frame.hpp>
#include <vrecon/core/error.hpp>

namespace vrecon {
namespace {

void validate(const Pose& pose, const std::string& camera, const char* field) {
  if (!pose.matrix().allFinite()) throw Error("{}: {} holds a value that is not a finite number", camera, field);
  const Eigen::Matrix3f rotation = pose.linear();
  if (!((rotation.transpose() * rotation - Eigen::Matrix3f::Identity()).cwiseAbs().maxCoeff() < 0.02f)) {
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
  if (!(camera.depth_unit_m >= 1e-6f && camera.depth_unit_m <= 1)) {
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
  if (const float distance_m = camera.color_from_depth.translation().norm(); distance_m > 1) {
    throw Error(
        "{}: color_from_depth puts the colour camera {:.1f} m from the depth camera; expected metres, at most 1 "
        "(is the translation in millimetres?)",
        camera.name, distance_m);
  }
}

template <class T>
void validate(const Image<T>& image, const Lens& lens, const Camera& camera, const char* kind, const char* field) {
  if (image.width != lens.width || image.height != lens.height ||
      std::ssize(image.pixels) != std::int64_t{lens.width} * lens.height) {
    throw Error("{}: the {} image is {} x {}; expected {} x {}, the rig's {}.width and height", camera.name, kind,
                image.width, image.height, lens.width, lens.height, field);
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

void validate(const FrameSet& frame, const Rig& rig) {
  if (frame.views.size() != rig.cameras.size()) {
    throw Error("frame {} has {} views; expected {}, one for each camera", frame.number, frame.views.size(),
                rig.cameras.size());
  }
  for (std::size_t i = 0; i < frame.views.size(); ++i) {
    const View& view = frame.views[i];
    const Camera& camera = rig.cameras[i];
    if (view.depth.empty()) continue;
    validate(view.depth, camera.depth, camera, "depth", "depth");
    if (!view.mask.empty()) validate(view.mask, camera.depth, camera, "mask", "depth");
    if (!view.hidden.empty()) validate(view.hidden, camera.depth, camera, "hidden", "depth");
    if (!view.color.empty())
      validate(view.color, camera.color_lens(), camera, "colour", camera.color ? "color" : "depth");
  }
}

std::vector<FrameSet> sample_depth(FrameSource& source, int count) {
  std::vector<FrameSet> frames;
  source.sample(count, false, [&](FrameSet frame) { frames.push_back(std::move(frame)); });
  return frames;
}

Vec3 up_direction(const Rig& rig) {
  if (rig.up) return rig.up->normalized();
  const auto count = static_cast<float>(rig.cameras.size());
  Vec3 top = Vec3::Zero(), forward = Vec3::Zero(), center = Vec3::Zero();
  for (const Camera& camera : rig.cameras) {
    top -= camera.world_from_depth.linear().col(1) / count;
    forward += camera.world_from_depth.linear().col(2) / count;
    center += camera.world_from_depth.translation() / count;
  }
  if (top.norm() > 0.7f) return top.normalized();

  // The images' tops disagree, so the cameras lie on their sides. They still stand in a level ring and look down a
  // little.
  Eigen::Matrix3f spread = Eigen::Matrix3f::Zero();
  for (const Camera& camera : rig.cameras) {
    const Vec3 offset = camera.world_from_depth.translation() - center,
               image_top = camera.world_from_depth.linear().col(1);
    spread += offset * offset.transpose() + 0.1f * image_top * image_top.transpose();
  }
  const Vec3 axis = Eigen::SelfAdjointEigenSolver<Eigen::Matrix3f>().computeDirect(spread).eigenvectors().col(0);
  return axis.dot(top - forward) >= 0 ? axis : Vec3(-axis);
}

}  // namespace vrecon
