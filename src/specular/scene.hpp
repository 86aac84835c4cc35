#pragma once

#include <optional>
#include <span>
#include <vrecon/camera/photo.hpp>
#include <vrecon/core/device.hpp>

#include "specular/surroundings.hpp"
#include "specular/tone_curve.hpp"

namespace vrecon::specular {

/// One photo with its pose in the scene's coordinates, and what is known of its exposure.
struct View {
  const Photo* photo = nullptr;
  Viewpoint viewpoint;     ///< Its lengths are in scene units, despite the suffix of `center_m`.
  Image<float> inside_px;  ///< The mask's signed distance field, which is positive inside the outline.

  /// The mask says nothing about positions outside this box. It has a side only where the object runs out of the photo.
  Eigen::AlignedBox2f known_px;

  /// The photo's value for a light of 1. It is known only if the photo's background shows the surroundings.
  std::optional<Vec3> exposure;
  Vec3 gain = Vec3::Ones();  ///< The photo's value for a light of 1 after one reflection: exposure times tint.

  /// The photo as the solvers see it, which Scene::update_tones() fills in.
  struct Tones {
    Image<Vec4> image;         ///< The photo divided by `gain`, blurred, and turned into tones.
    Vec3 gain = Vec3::Zero();  ///< The view's gain at that time, from which it may since have moved a little.
    float blur_px = 0;
    Vec4 ceiling = Vec4::Ones();  ///< The tones at which the photo is clipped.
  };
  Tones tones;

  /// Returns how far a point lies inside the mask's viewing cone, in scene units and negative outside, after the mask
  /// is shrunk by `margin_px`. Where the object runs out of the photo, all beyond that side counts as inside.
  float distance_inside_cone(const Vec3& point, float margin_px = 0) const;

  /// Returns how many pixels inside the mask a position in the photo lies. The position may be beyond the border.
  float distance_inside_mask(float x_px, float y_px) const;

  /// Returns the unit direction in the photo along which that distance grows fastest.
  Vec2 inward_direction(float x_px, float y_px) const;
};

/// How the object reflects.
struct Material {
  Vec3 tint = Vec3::Ones();  ///< The share of the light that one reflection passes on, when seen head-on.

  /// How fully that share rises to 1 at grazing angles, by Schlick's approximation. It is 1 for a real metal.
  float fresnel = 0;
  float roughness_rad = 0;  ///< The standard deviation of the tilts of the surface's microscopic facets.
};

/// The photos of one object, and the current estimates of how they were taken, which the solvers refine.
///
/// The origin is the object's centre, and the unit of length is the size of a pixel there. All lengths in this folder
/// are in these "scene units", so that no constant depends on the world's own scale or origin.
struct Scene {
  std::vector<View> views;       ///< The photos that show the object.
  std::vector<View> room_views;  ///< The photos of the surroundings alone, which have only a viewpoint.
  Eigen::Vector3d world_origin = Eigen::Vector3d::Zero();  ///< The scene's origin, in the world's coordinates.
  double world_unit = 1;                                   ///< One scene unit, in the world's units.
  float radius = 0;                                        ///< The object lies within this distance of the origin.
  float margin_px = 0;  ///< The masks are too large by this much, which may be negative.
  Surroundings surroundings;
  Material material;
  ToneCurve tone_curve;

  /// It is true once the photos' backgrounds are known to show the given panorama, or else to agree with each other.
  bool backgrounds_match = false;

  Device device = Device::kCpu;   ///< Candidate normals are scored here.
  bool inter_reflections = true;  ///< If this is false, every reflection is assumed to reach the surroundings.

  /// The photos must outlive the scene. Throws if there are too few or too many, or they do not surround one object.
  explicit Scene(std::span<const Photo> photos);

  /// Recomputes the `tones` of each view whose blur differs from this, or whose gain has moved by more than a little.
  void update_tones(float blur_px);
};

}  // namespace vrecon::specular
