#pragma once

#include <optional>
#include <span>
#include <vrecon/camera/photo.hpp>
#include <vrecon/core/device.hpp>

#include "specular/environment.hpp"

namespace vrecon::specular {

/// One photo, placed in a Scene.
struct View {
  const Photo* photo = nullptr;
  Viewpoint viewpoint;
  Image<float> inside_px;  ///< How far each pixel lies inside the mask's outline; negative outside.

  std::optional<Vec3> exposure;  ///< The photo's value for a light of 1, if its background shows the panorama.
  Vec3 gain = Vec3::Ones();      ///< The photo's value, on the object, for a light of 1: exposure times tint.
  Image<Vec3> tones;             ///< The photo over its gain, as develop() left it.
  Vec3 ceiling = Vec3::Ones();   ///< The tones at which the photo is clipped.

  /// How far a point lies inside the cone of the mask shrunk by `margin_px`; negative outside. Where the object runs
  /// out of the photo, so does the cone.
  float inside(const Vec3& point, float margin_px = 0) const;

  /// The same for a place in the photo, in its pixels.
  float inside_at(float x_px, float y_px) const;
};

/// Photos of one object, and what is known so far about how they were taken. The origin is the object's middle, and
/// the unit of length is the size of a pixel there, so that nothing depends on the world's own scale or origin.
struct Scene {
  std::vector<View> views;
  Eigen::Vector3d world_origin = Eigen::Vector3d::Zero();
  double world_unit = 1;
  float radius = 0;     ///< The object lies within this of the origin.
  float margin_px = 0;  ///< By how much the masks are too large.
  Placement placement;
  Vec3 tint = Vec3::Ones();       ///< The share of the light that one reflection passes on.
  Device device = Device::kCpu;   ///< Where candidate normals are scored.
  bool inter_reflections = true;  ///< Without them, every reflection is taken to reach the surroundings.

  /// The photos must outlive the scene. Throws if there are too few or too many, or they do not surround one object.
  explicit Scene(std::span<const Photo> photos);

  /// Makes each view's tones from its photo, its gain and a Gaussian blur.
  void develop(float blur_px);
};

}  // namespace vrecon::specular
