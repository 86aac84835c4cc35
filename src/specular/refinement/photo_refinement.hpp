#pragma once

#include <vrecon/specular/refinement.hpp>

#include "specular/refinement/photometry.hpp"

/// Method::kDefault. Over the vertices, the calibration, the masks' margin and any panorama that was not given, it
/// minimises
///
///     the photometric energy (photometry.hpp)  +  the silhouette term (contours.cpp)  +  bending (surface_fit.hpp)
///
/// Gauss-Newton converges only from close by, and the visual hull is far from the truth in every concavity. So the
/// method runs from coarse to fine, in four phases:
///
/// 1. Rounds of the depth search (depth_search.hpp) carve the concavities, each followed by one Gauss-Newton step.
/// 2. The mesh is subdivided, and further rounds search only where the photos still disagree with it.
/// 3. Gauss-Newton steps, on blurred photos and with the margin fixed, settle the mesh.
/// 4. The mesh is subdivided again, and steps on sharp photos recover the detail.
namespace vrecon::specular {

struct Refined {
  Mesh mesh;
  std::vector<FaceVote> votes;
  float agreement = 0;
};

/// Refines a visual hull whose edges are all about `edge_length` long, and returns a mesh with edges a quarter as long.
/// It gives up after phase 1 if a matte object would still explain the photos better. The state's calibration and
/// margin are refined along the way.
Refined refine_by_photos(SolverState& state, Mesh mesh, float edge_length, const IterationCallback& on_iteration,
                         const RefinementOptions& options);

}  // namespace vrecon::specular
