#pragma once

#include <vrecon/specular/environment_map.hpp>
#include <vrecon/specular/table.hpp>
#include <vrecon/specular/tone_curve.hpp>

/// @file
/// What a mirror-like object reflects, from the photos' backgrounds. Link vrecon::specular. A background pixel is
///
///     curve(value) = exposure * light(ray)
///
/// The backgrounds place a given panorama, give the exposures and the curve, and are stitched into the table's picture
/// and a missing panorama.
namespace vrecon::specular {

/// Where the panorama stands in the scene. It is modelled as a sphere about the origin.
struct Placement {
  /// A rotation, combined with a reflection if the panorama is a mirror image of the surroundings.
  Eigen::Matrix3f panorama_from_world = Eigen::Matrix3f::Identity();
  /// One over the sphere's radius in scene units, so that 0 means infinitely far away.
  float inverse_radius = 0;

  /// Follows a unit ray from `point` to the sphere, and returns the direction of the hit as seen from the origin. The
  /// result is still in the world's axes.
  Vec3 hit_direction(const Vec3& point, const Vec3& ray) const {
    const Vec3 across_ray = inverse_radius * (point - point.dot(ray) * ray);
    return across_ray + std::sqrt(std::max(1 - across_ray.squaredNorm(), 0.0f)) * ray;
  }
};

/// The table that the object stands on, if any, and beyond that the panorama.
struct Environment {
  EnvironmentMap panorama;
  Placement placement;
  std::optional<Table> table;
  EnvironmentMap table_top;  ///< Empty if there is no table.

  float unit = 1;                              ///< The panorama's value that counts as a light of 1.
  Vec3 max_light = Vec3::Constant(kMaxLight);  ///< The maps are clipped to this, and so the photos must be.

  /// If no panorama was given, these hold what the photos' backgrounds show of it, and are otherwise empty.
  ToneMap stitched, coarse_stitched;
  /// Whether the photos' backgrounds show the given panorama, or else agree with each other.
  bool backgrounds_match = false;

  bool is_estimated() const { return !stitched.empty(); }

  /// Returns the panorama as an equirectangular image in linear light.
  Image<Vec3> draw_panorama() const;
};

/// How the photos' values depend on the light.
struct CameraResponse {
  ToneCurve tone_curve;
  /// For each view of the object, its value for a light of 1. It is known only if its background shows the environment.
  std::vector<std::optional<Vec3>> exposures;
  Vec3 typical_exposure = Vec3::Ones();
};

struct EnvironmentOptions {
  /// The backgrounds are compared in patches of this width, which forgives small errors of the geometry.
  float patch_rad = 0.02f;
  /// Without a panorama, backgrounds that disagree more than this do not match: 0 is not at all, and 1 as by chance.
  float max_mismatch = 0.7f;
  int table_points = 1500;     ///< The exposures are also compared at this many points of the table,
  float table_radii = 3;       ///< up to this many times Views::radius from its foot.
  bool fit_tone_curve = true;  ///< Otherwise the photos are taken to be sRGB, as they are without a panorama.

  Settings settings() {
    return {{"patch_rad", &patch_rad, 0.002, 0.2},
            {"max_mismatch", &max_mismatch, 0, 1},
            {"table_points", &table_points, 100, 100000},
            {"table_radii", &table_radii, 1, 11},
            {"fit_tone_curve", &fit_tone_curve}};
  }
};

/// The two are found together, since the maps are stitched from the photos.
struct EnvironmentEstimate {
  Environment environment;
  CameraResponse response;
};

/// `panorama` is equirectangular, in linear light, and may face any way. If it is empty, one is estimated. Where the
/// backgrounds do not suffice, the reflections in `hull` are used.
EnvironmentEstimate estimate_environment(const Views& views, const Mesh& hull, const std::optional<Table>& table,
                                         const Image<Vec3>& panorama = {}, const EnvironmentOptions& options = {});

}  // namespace vrecon::specular
