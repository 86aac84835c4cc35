#include "specular/refinement/oxholm/oxholm.hpp"

#include "specular/refinement/oxholm/gaussian_normals.hpp"
#include "specular/refinement/oxholm/prior_fit.hpp"

namespace vrecon::specular::oxholm {
namespace {

/// Moves and scales the mesh so that its bounding box has the centre and the diagonal length of `box`.
void recenter_and_rescale(Mesh& mesh, const Box& box) {
  const Box current = bounds(mesh);
  const float scale = box.diagonal().norm() / current.diagonal().norm();
  for (Vec3& vertex : mesh.vertices) vertex = box.center() + scale * (vertex - current.center());
}

}  // namespace

NormalSteps replace_steps(NormalSteps paper, Method variant, const Mesh& hull, float edge_length) {
  paper.find_normals = [](const SolverState& state, const Mirror& mirror, float /*share_done*/) {
    return gaussian_normals(state, mirror);
  };
  if (variant == Method::kOxholm1) return paper;
  const Motion motion = variant == Method::kOxholm2 ? Motion::kAlongNormals : Motion::kFree;
  paper.fit_surface = [=, box = bounds(hull)](const SolverState&, Mesh& mesh, std::span<const VertexTarget> targets) {
    fit_with_priors(mesh, targets, motion, kMaxNormalStepEdges * edge_length);
    // Nothing in that fit holds the mesh's position, so it is put back into the hull's bounds.
    recenter_and_rescale(mesh, box);
  };
  return paper;
}

}  // namespace vrecon::specular::oxholm
