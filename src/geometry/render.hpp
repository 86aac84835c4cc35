#pragma once

#include <vrecon/camera/lens.hpp>
#include <vrecon/core/image.hpp>
#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// What one pixel sees of a mesh.
struct Fragment {
  float depth_m = 0;            ///< 0 where the pixel sees nothing.
  int face = -1;                ///< -1 where the pixel sees nothing.
  Vec2 weights = Vec2::Zero();  ///< Barycentric, of the face's second and third vertex.

  Vec3 all_weights() const { return {1 - weights.sum(), weights.x(), weights.y()}; }
};

/// Renders a mesh with a depth buffer, drawing both sides of every face. Faces that reach behind the camera are left
/// out.
Image<Fragment> rasterize(const Mesh& mesh, const Viewpoint& viewpoint);

/// Returns a picture of the mesh from four sides, from above and from below, in tiles that are `tile_px` high. The
/// first row is shaded, with the inferred parts tinted blue. If the mesh has colours, a second row shows them.
Image<Rgb> render_preview(const Mesh& mesh, const Vec3& up, const Vec3& front, int tile_px = 480);

}  // namespace vrecon
