#include <vrecon/specular/refinement.hpp>

#include "specular/refinement/confidence.hpp"
#include "specular/refinement/normal_refinement.hpp"
#include "specular/refinement/photo_refinement.hpp"
#include "specular/silhouettes/hull.hpp"

namespace vrecon::specular {
namespace {

void check_refinable(const Views& views, const Hull& hull) {
  validate(views, hull.mesh);
  check_edge_length(hull.edge_length);
  const std::vector<int> starts = Adjacency(hull.mesh).starts;
  const bool has_loose_vertex = std::ranges::adjacent_find(starts) != starts.end();
  if (has_loose_vertex || count_open_edges(hull.mesh) > 0 || !(volume_m3(hull.mesh) > 0))
    throw Error("the hull is open, inside out or has unused vertices; expected a mesh like that of remesh_hull");
}

Refined judge(SolverState& state, const Mesh& mesh) {
  constexpr Blur kBlur{.photo_px = 0, .tilt_rad = 0.005f};
  std::vector<FaceVisibility> visibilities;
  ReflectionComparison comparison = compare_reflections(state, Mirror(mesh), visibilities, kBlur);
  return {.mesh = mesh, .votes = std::move(comparison.votes), .agreement = comparison.agreement};
}

}  // namespace

Refinement refine(Model model, Hull hull, Method method, const RefinementOptions& options,
                  const IterationCallback& on_iteration, Device device) {
  validate(model);
  check_refinable(model.views, hull);
  check_settings(options);
  if (method == Method::kHull) throw Error("the method \"hull\" refines nothing; expected another").about("method");

  SolverState state{std::move(model), resolve(device), options.normals.inter_reflections};
  const IterationCallback report = on_iteration ? on_iteration : [](const Mesh&, float) {};
  const float edge_length = starting_edge_factor(method) * hull.edge_length;
  Refined refined =
      method == Method::kDefault
          ? refine_by_photos(state, std::move(hull.mesh), edge_length, report, options)
          : judge(state, refine_by_normals(state, std::move(hull.mesh), edge_length, method, report, options));
  refined.mesh.confidence = estimate_confidence(state, refined.mesh, refined.votes, hull.edge_length / 2);
  return {method, std::move(refined.mesh), std::move(static_cast<Model&>(state)), refined.agreement};
}

}  // namespace vrecon::specular
