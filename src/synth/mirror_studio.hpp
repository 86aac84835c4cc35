#pragma once

#include <vrecon/camera/photo.hpp>
#include <vrecon/core/files.hpp>
#include <vrecon/core/progress.hpp>

#include "rays/ray_scene.hpp"
#include "synth/mirror_table.hpp"

namespace vrecon {

/// What is photographed and how. The defaults give exact photos of a perfect mirror.
struct MirrorStudioOptions {
  int photos = 30;           ///< Taken from all around, and from below unless there is a table.
  int room_photos = 0;       ///< Further photos that look away from the object, and have black masks.
  int width_px = 640;        ///< The height is three quarters of it.
  Vec3 tint = Vec3::Ones();  ///< The share of red, green and blue light that the object reflects.
  bool matte = false;        ///< Paints the object, so that it mirrors nothing.
  bool stained = false;      ///< Gives the object patches of another tint.
  bool fresnel = false;      ///< Makes the object reflect all light at grazing angles, as real metal does.
  float roughness_rad = 0;   ///< The standard deviation of the tilts of the surface's microscopic facets.
  bool table = false;        ///< Stands the object on a table, which the panorama does not show.
  bool turntable = false;    ///< Turns the object in front of the camera, while the surroundings stay.

  /// Gives clipped JPEGs of unequal exposure, through a distorting lens, with the panorama turned at random. Without it
  /// the photos are exact EXRs.
  bool phone = false;
  float contrast = 0;        ///< A phone's tone curve adds this much contrast to sRGB's, from 0 to 1.
  float loose_px = 0;        ///< The masks are too large by about this much, or too small if it is negative.
  float pose_error_deg = 0;  ///< Each pose is turned by this angle about a random axis, and shifted to match.

  /// Puts the panorama on the walls of a cubic room, so far from the object's middle. Without it, the surroundings are
  /// infinitely far away.
  std::optional<float> walls_m;
  std::uint32_t seed = 1;
};

/// Takes photos of a mirror object by ray tracing. The world's +Z is up.
class MirrorStudio {
 public:
  struct Shot {
    PosedCamera camera;  ///< Its pose has the error that the options ask for.
    LinearImage image;
    Image<std::uint8_t> mask;
  };

  /// Any triangles will do, at any scale. They are shaded smoothly, except across edges sharper than 30 degrees.
  MirrorStudio(Mesh mesh, Image<Vec3> panorama, const MirrorStudioOptions& options);

  /// Renders one photo. The same number and seed always give the same one.
  Shot shoot(int number) const;
  const Eigen::Matrix3f& panorama_from_world() const { return panorama_from_world_; }

  /// Writes all photos to `folder`/capture, as a photo capture, and the mesh to `folder`/truth.ply. It replaces an
  /// earlier simulation there, and nothing else.
  void write(const Path& folder, const Progress& progress = {}) const;

 private:
  /// The light that comes back along a ray, and how often the ray met the object.
  struct TracedRay {
    Vec3 light;
    int bounces = 0;
  };

  /// Returns the light that a ray finds once it has left the object, and has missed the table.
  Vec3 surroundings(const Vec3& origin_m, const Vec3& direction, const Eigen::Matrix3f& panorama_from_world) const;

  /// Returns the share of the light that the object reflects at a point, at this cosine of incidence.
  Vec3 reflectance(const Vec3& point_m, float cosine) const;

  /// Follows a ray. `facet` is the tilt, in standard deviations, of the microscopic facet that it meets on the object.
  TracedRay trace(Vec3 origin_m, Vec3 direction, const Vec2& facet, const Eigen::Matrix3f& panorama_from_world) const;

  Pose place_camera(int number, Random& random) const;

  /// Returns the image and mask of a shot, but not its camera.
  Shot render(const Viewpoint& viewpoint, float exposure) const;

  Mesh mesh_;
  Image<Vec3> panorama_;
  MirrorStudioOptions options_;
  RayScene rays_;
  std::vector<Eigen::Matrix3f> corner_normals_;  ///< For each face, the columns are its corners' shading normals.
  Vec3 middle_m_;
  float radius_m_ = 0;       ///< The object lies within this distance of its middle.
  float typical_light_ = 0;  ///< The panorama's typical brightness sets the exposure.
  Eigen::Matrix3f panorama_from_world_ = Eigen::Matrix3f::Identity();
  std::optional<MirrorTable> table_;
  NoiseField stains_;
};

}  // namespace vrecon
