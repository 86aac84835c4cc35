#pragma once

#include <vrecon/camera/photo.hpp>
#include <vrecon/core/files.hpp>
#include <vrecon/core/progress.hpp>

#include "rays/ray_scene.hpp"

namespace vrecon {

struct MirrorStudioOptions {
  int photos = 30;     ///< From all around, above and below.
  int width_px = 640;  ///< The height is three quarters of it.
  Vec3 tint = Vec3::Ones();
  bool matte = false;  ///< Paint the object, so that it mirrors nothing.

  /// Clipped JPEGs of unequal exposure, through a distorting lens, with the panorama turned. Otherwise exact EXRs.
  bool phone = false;
  float loose_px = 0;            ///< The masks are too large by about this much.
  float pose_error_deg = 0;      ///< Each pose is turned by this angle about a random axis, and shifted to match.
  std::optional<float> walls_m;  ///< From the object's middle to each side of a cubic room; by default infinite.
  std::uint32_t seed = 1;
};

/// Takes photos of a mirror object by ray tracing. The world's +Z is up.
class MirrorStudio {
 public:
  struct Shot {
    PosedCamera camera;  ///< With the pose's error.
    LinearImage image;
    Image<std::uint8_t> mask;
  };

  /// Any triangles will do, at any scale. They are shaded smoothly, but for edges sharper than 30 degrees.
  MirrorStudio(Mesh mesh, Image<Vec3> panorama, const MirrorStudioOptions& options);

  Shot shoot(int number) const;
  const Eigen::Matrix3f& panorama_from_world() const { return panorama_from_world_; }

  /// Writes `folder`/capture, which vrecon-specular reads, and `folder`/truth.ply.
  void write(const Path& folder, const Progress& progress = {}) const;

 private:
  Vec3 surroundings(const Vec3& origin, const Vec3& direction) const;
  Vec3 light_along(Vec3 origin, Vec3 direction, int& bounces) const;
  Shot render(const Viewpoint& viewpoint, float exposure) const;

  Mesh mesh_;
  Image<Vec3> panorama_;
  MirrorStudioOptions options_;
  RayScene rays_;
  std::vector<Eigen::Matrix3f> corner_normals_;
  Vec3 middle_m_;
  float radius_m_ = 0, mid_light_ = 0;
  Eigen::Matrix3f panorama_from_world_ = Eigen::Matrix3f::Identity();
};

}  // namespace vrecon
