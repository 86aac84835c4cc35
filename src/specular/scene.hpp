#pragma once

#include <optional>
#include <span>
#include <vrecon/camera/photo.hpp>
#include <vrecon/core/device.hpp>

#include "specular/environment.hpp"

namespace vrecon::specular {

/// One photo with its pose in the scene's coordinates, and what is known of its exposure.
struct View {
  const Photo* photo = nullptr;
  Viewpoint viewpoint;     ///< Its lengths are in scene units, despite the suffix of `center_m`.
  Image<float> inside_px;  ///< The mask's signed distance field, which is positive inside the outline.

  /// The photo's value for a light of 1. It is known only if the photo's background shows the panorama.
  std::optional<Vec3> exposure;

  Vec3 gain = Vec3::Ones();     ///< The photo's value for a light of 1 after one reflection: exposure times tint.
  Image<Vec3> tones;            ///< The photo divided by its gain, as tones. Scene::update_tones() fills it in.
  Vec3 ceiling = Vec3::Ones();  ///< The tones at which the photo is clipped.

  /// Returns how far a point lies inside the mask's viewing cone, in scene units and negative outside, after the mask
  /// is shrunk by `margin_px`. Where the object runs out of the photo, the cone does too.
  float distance_inside_cone(const Vec3& point, float margin_px = 0) const;

  /// Returns how many pixels inside the mask a position in the photo lies. The position may be beyond the border.
  float distance_inside_mask(float x_px, float y_px) const;

  /// Returns the unit direction in the photo along which that distance grows fastest.
  Vec2 inward_direction(float x_px, float y_px) const;
};

/// The photos of one object, and the current estimates of how they were taken, which the solvers refine.
///
/// The origin is the object's centre, and the unit of length is the size of a pixel there. All lengths in this folder
/// are in these "scene units", so that no constant depends on the world's own scale or origin.
struct Scene {
  std::vector<View> views;
  Eigen::Vector3d world_origin = Eigen::Vector3d::Zero();  ///< The scene's origin, in the world's coordinates.
  double world_unit = 1;                                   ///< One scene unit, in the world's units.
  float radius = 0;                                        ///< The object lies within this distance of the origin.
  float margin_px = 0;                                     ///< The masks are too large by this much.
  Placement placement;
  Vec3 tint = Vec3::Ones();       ///< The share of the light that one reflection passes on.
  Device device = Device::kCpu;   ///< Candidate normals are scored here.
  bool inter_reflections = true;  ///< If this is false, every reflection is assumed to reach the surroundings.

  /// The photos must outlive the scene. Throws if there are too few or too many, or they do not surround one object.
  explicit Scene(std::span<const Photo> photos);

  /// Recomputes each view's `tones` and `ceiling` from its photo and its gain, with a Gaussian blur.
  void update_tones(float blur_px);

  /// Returns whether the background of any photo has been found to show the panorama.
  bool backgrounds_match_panorama() const;
};

}  // namespace vrecon::specular
