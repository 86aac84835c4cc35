// The stages for a mirror-like object, in order. docs/mirror-method.md explains each. This file includes only public
// headers, so whatever it does, a user's program can do.
#include <vrecon/specular/reconstruct.hpp>
#include <vrecon/specular/rendering.hpp>

namespace vrecon::specular {
namespace {

/// Reports the calibration in the caller's units, with the re-rendering of each photo.
Lighting describe_lighting(const Refinement& refinement) {
  constexpr float kMaxMeasurableRadii = 100;  // Surroundings beyond this many times the object's radius count as far.
  const auto& [views, environment, radiometry] = refinement.model;
  Rerendering rerendering = rerender(refinement.model, refinement.mesh);
  Lighting lighting{.panorama_from_world = environment.placement.panorama_from_world,
                    .tint = radiometry.material.tint,
                    .agreement = refinement.agreement,
                    .comparison = std::move(rerendering.picture),
                    .fresnel = radiometry.material.fresnel,
                    .roughness_rad = radiometry.material.roughness_rad,
                    .has_own_tone_curve = !radiometry.response.tone_curve.is_srgb()};
  if (environment.placement.inverse_radius * views.radius > 1 / kMaxMeasurableRadii)
    lighting.panorama_distance = views.world_unit / environment.placement.inverse_radius;
  if (environment.is_estimated()) lighting.estimated_panorama = environment.draw_panorama();
  for (std::size_t i = 0; i < views.of_object.size(); ++i) {
    Lighting::PhotoFit fit{.name = views.of_object[i].photo->camera.name, .error = rerendering.errors[i]};
    if (const std::optional<Vec3>& exposure = radiometry.response.exposures[i])
      fit.exposure = exposure->mean() / environment.unit;
    lighting.photos.push_back(std::move(fit));
  }
  return lighting;
}

}  // namespace

Result reconstruct(std::span<const Photo> photos, const Image<Vec3>& panorama, const Options& options,
                   const Progress& progress) {
  const auto report_progress = [&](float share_done) {
    if (progress) progress(round_int(100 * share_done), 100);
  };
  check_settings(options);
  const Device device = resolve(options.device);
  report_progress(0);

  const Views views = place_views(photos, options.views);
  const Hull rough = carve_hull(views, options.hull);
  Result result{.origin = views.mesh_origin(),
                .pose_correction_deg = views.pose_correction_rad * 180 / kPi,
                .outvoted_photos = views.outvoted_photos};
  const auto finish = [&](Mesh mesh) {
    result.mesh = finish_mesh(views, std::move(mesh), rough.edge_length);
    report_progress(1);
    return std::move(result);
  };
  if (options.method == Method::kHull) return finish(fine_hull(views, rough).mesh);

  const std::optional<Table> table = find_table(views, rough.mesh, options.table);
  if (table)
    result.table = {table->up().cast<double>(), views.world_origin + views.world_unit * table->foot.cast<double>()};
  Hull hull = remesh_hull(views, rough, table, starting_edge_factor(options.method), options.hull);
  auto [environment, response] = estimate_environment(views, hull.mesh, table, panorama, options.environment);
  Radiometry radiometry = fit_radiometry(views, hull.mesh, environment, std::move(response));
  Model model{views, std::move(environment), std::move(radiometry)};
  check_appearance(model, hull.mesh, options.diagnosis);

  const IterationCallback on_iteration = [&](const Mesh& so_far, float share_done) {
    constexpr float kSetupShare = 0.15f, kRefinementShare = 0.8f;
    if (options.on_iteration) options.on_iteration(views.to_world(so_far));
    report_progress(kSetupShare + kRefinementShare * share_done);
  };
  on_iteration(hull.mesh, 0);
  Refinement refinement =
      refine(std::move(model), std::move(hull), options.method, options.refinement, on_iteration, device);
  if (const std::optional<std::string> fault = check_agreement(refinement, options.diagnosis)) {
    result.why_only_hull = *fault;
    return finish(fine_hull(views, rough, table).mesh);
  }
  result.mask_margin_px = refinement.model.views.margin_px;
  result.lighting = describe_lighting(refinement);
  return finish(std::move(refinement.mesh));
}

}  // namespace vrecon::specular
