#pragma once

#include "specular/photometry.hpp"

/// Finding what users cannot measure: where the panorama stands, each photo's exposure, and the object's tint.
namespace vrecon::specular {

/// Sets the scene's placement, out of all rotations and their mirror images, the exposures, and a first
/// guess of the gains and the tint.
/// It goes by the photos' backgrounds, and by the reflections in a rough mesh where those show something else, such as
/// a table.
void calibrate(Scene& scene, const Environment& environment, const Mirror& rough);

/// One Gauss-Newton step for the gains and the tint; the scene must then be developed again. Until the mesh is close,
/// set `tied`: views whose exposure is known then change together, and cannot make up for wrong normals.
void refine_gains(Scene& scene, const Photometry& photometry, bool tied);

/// One Gauss-Newton step for the placement.
void refine_placement(Scene& scene, const Photometry& photometry);

bool backgrounds_match(const Scene& scene);

/// Throws, naming the likely causes, if the reflections do not match the panorama. `fit` says how closely the mesh can
/// be expected to follow them yet: 1 after the photometric finish, and less before it.
void check_agreement(const Scene& scene, const Photometry& photometry, float fit);

}  // namespace vrecon::specular
