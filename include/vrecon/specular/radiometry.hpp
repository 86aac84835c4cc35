#pragma once

#include <vrecon/specular/environment.hpp>

/// @file
/// How bright the object is in each photo, and whether it is a mirror at all. Link vrecon::specular. A pixel on it is
///
///     curve(value) = gain * light(reflected ray),    gain = exposure * tint
namespace vrecon::specular {

struct Material {
  Vec3 tint = Vec3::Ones();  ///< The share of the light that one reflection passes on, when seen head-on.
  /// How fully that share rises to 1 at grazing angles, by Schlick's approximation. It is 1 for a real metal.
  float fresnel = 0;
  float roughness_rad = 0;  ///< The standard deviation of the tilts of the surface's microscopic facets.
};

struct Radiometry {
  CameraResponse response;
  std::vector<Vec3> gains;  ///< For each view of the object, its value for a light of 1 after one reflection.
  Material material;
};

/// Returns a first estimate of the gains and the tint, from the median ratio of the reflections in a rough mesh to
/// their light. refine() improves them, and finds the rest of the material.
Radiometry fit_radiometry(const Views& views, const Mesh& hull, const Environment& environment,
                          CameraResponse response);

/// All that predicts the photos from a mesh.
struct Model {
  Views views;
  Environment environment;
  Radiometry radiometry;
};

/// Throws an Error unless the radiometry is of these views, and the environment has its maps.
void validate(const Model& model);

/// The first four are shares of the variation of the object's colours, as one property of a pixel predicts them. On
/// simulated mirrors that stood still, no other property led the reflected ray's direction by more than 0.01, and the
/// position never explained more than 0.04 of what the direction left.
struct DiagnosisOptions {
  float matte_lead = 0.08f;         ///< The object is matte if position or normal leads the direction by this,
  float min_matte_share = 0.45f;    ///< and predicts at least this much.
  float turntable_lead = 0.01f;     ///< It turned if the direction relative to the camera leads by this.
  float max_share_painted = 0.11f;  ///< Its colour varies if the position predicts this much of the rest.
  float min_agreement = 0.25f;      ///< The least Refinement::agreement at which a mesh can be trusted.
  /// Any two places with sky above and ground below agree to about 0.35, so more is needed of a given panorama that the
  /// backgrounds have not confirmed.
  float min_unconfirmed_agreement = 0.5f;

  Settings settings() {
    return {{"matte_lead", &matte_lead},
            {"min_matte_share", &min_matte_share},
            {"turntable_lead", &turntable_lead},
            {"max_share_painted", &max_share_painted},
            {"min_agreement", &min_agreement, -1, 1},
            {"min_unconfirmed_agreement", &min_unconfirmed_agreement, -1, 1}};
  }
};

/// Throws an Error if the object is matte, varies in colour or stood on a turntable.
void check_appearance(const Model& model, const Mesh& hull, const DiagnosisOptions& options = {});

}  // namespace vrecon::specular
