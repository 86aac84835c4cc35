#pragma once

#include <vrecon/camera/lens.hpp>
#include <vrecon/core/image.hpp>
#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// What one pixel sees of a mesh.
struct Fragment {
  float depth_m = 0;  ///< 0 where it sees nothing.
  int face = -1;
  Vec2 weights = Vec2::Zero();  ///< Of the face's second and third vertex.

  Vec3 all_weights() const { return {1 - weights.sum(), weights.x(), weights.y()}; }
};

/// Draws both sides of every face. Faces that reach behind the camera are left out.
Image<Fragment> rasterize(const Mesh& mesh, const Viewpoint& viewpoint);

/// The mesh from four sides, above and below: one row shaded, with inferred parts tinted, and one in its colours.
Image<Rgb> render_preview(const Mesh& mesh, const Vec3& up, const Vec3& front, int tile_px = 480);

}  // namespace vrecon
