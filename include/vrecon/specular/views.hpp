#pragma once

#include <span>
#include <vrecon/camera/photo.hpp>
#include <vrecon/core/settings.hpp>
#include <vrecon/geometry/mesh.hpp>

/// @file
/// The first stage for a mirror-like object: its photos, placed around it. Link vrecon::specular.
///
/// All later stages work in the scene's coordinates. Their origin is the object's centre, and their unit is the size of
/// a pixel there, so that no setting depends on the world's own scale or origin.
namespace vrecon::specular {

/// A photo with its pose in the scene, and its mask's outline.
struct MaskedView {
  const Photo* photo = nullptr;
  Viewpoint viewpoint;     ///< Its lengths are in scene units, despite the suffix of `center_m`.
  Image<float> inside_px;  ///< The mask's signed distance field, which is positive inside the outline.
  /// The mask says nothing about positions outside this box. It has a side only where the object runs out of the photo.
  Eigen::AlignedBox2f known_px;

  /// Returns how far a point lies inside the mask's viewing cone, in scene units and negative outside, after the mask
  /// is shrunk by `margin_px`. Where the object runs out of the photo, all beyond that side counts as inside.
  float distance_inside_cone(const Vec3& point, float margin_px = 0) const;

  /// Returns how many pixels inside the mask a position in the photo lies. The position may be beyond the border.
  float distance_inside_mask(float x_px, float y_px) const;

  /// Returns the unit direction in the photo along which that distance grows fastest.
  Vec2 inward_direction(float x_px, float y_px) const;
};

struct Views {
  std::vector<MaskedView> of_object;
  std::vector<MaskedView> of_room;  ///< Photos of the surroundings alone, which have only a viewpoint.

  Eigen::Vector3d world_origin = Eigen::Vector3d::Zero();  ///< The scene's origin, in the world's coordinates.
  double world_unit = 1;                                   ///< One scene unit, in the world's units.
  float radius = 0;                                        ///< The object lies within this distance of the origin.
  float margin_px = 0;  ///< The masks are too large by this much, which may be negative. refine() finds it.

  std::vector<std::string> outvoted_photos;  ///< Those left out because the other masks contradict theirs.
  float pose_correction_rad = 0;             ///< The root mean square of the rotations applied to the cameras.

  Viewpoint viewpoint_of(const PosedCamera& camera) const;

  /// Returns zero, unless the object lies too far from the world's origin for floats.
  Eigen::Vector3d mesh_origin() const;

  /// Returns a mesh of the scene in the world's coordinates, less mesh_origin().
  Mesh to_world(Mesh mesh) const;
  Mesh to_scene(Mesh mesh) const;  ///< Undoes to_world().
};

/// Throws an Error unless the mesh has faces, and about the place and size of the object in the scene.
void validate(const Views& views, const Mesh& mesh);

struct ViewOptions {
  bool outvote_masks = true;  ///< A mask that the others contradict is left out.
  bool refine_poses = true;   ///< The poses are corrected so that the outlines meet at their frontier points.

  Settings settings() { return {{"outvote_masks", &outvote_masks}, {"refine_poses", &refine_poses}}; }
};

/// The photos must outlive the result. Throws an Error if there are too few or too many, or if they do not surround one
/// object.
Views place_views(std::span<const Photo> photos, const ViewOptions& options = {});

}  // namespace vrecon::specular
