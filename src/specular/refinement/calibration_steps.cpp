#include "specular/refinement/calibration_steps.hpp"

#include <Eigen/Cholesky>

#include "specular/environment/placement_search.hpp"

namespace vrecon::specular {
namespace {

template <int Size>
Eigen::Vector<float, Size> gauss_newton_step(LeastSquares<Size> equations) {
  constexpr float kDamping = 1;            // This keeps the step at 0 for an unknown that no pixel constrains.
  constexpr float kOverRelaxation = 1.5f;  // Robust weights make a plain step fall short.
  equations.hessian.diagonal().array() += kDamping;
  return kOverRelaxation * equations.hessian.ldlt().solve(equations.rhs);
}

}  // namespace

void refine_gains(Radiometry& radiometry, const ReflectionComparison& comparison, GainUpdate update) {
  constexpr float kMaxLogStep = 0.3f;  // One step changes a gain by a factor of at most 1.35.
  LeastSquares<3> shared_equations;
  for (const LeastSquares<3>& equations : comparison.gain_equations) shared_equations += equations;
  for (std::size_t i = 0; i < radiometry.gains.size(); ++i) {
    const bool shared = update == GainUpdate::kShared && radiometry.response.exposures[i].has_value();
    const Vec3 log_step = gauss_newton_step(shared ? shared_equations : comparison.gain_equations[i]);
    radiometry.gains[i].array() *= log_step.array().min(kMaxLogStep).max(-kMaxLogStep).exp();
  }
  radiometry.material.tint = estimate_tint(radiometry);
}

void refine_placement(Model& model, const ReflectionComparison& comparison) {
  if (model.environment.is_estimated()) return;
  const Eigen::Vector4f step = gauss_newton_step(comparison.placement_equations);
  Placement& placement = model.environment.placement;
  placement = perturbed(placement, step.head<3>(), step.w() / model.views.radius, max_inverse_radius(model.views));
}

void refine_material(Radiometry& radiometry, const ReflectionComparison& comparison) {
  constexpr float kMaxRoughnessRad = 0.1f;
  const Vec2 step = gauss_newton_step(comparison.material_equations);
  Material& material = radiometry.material;
  material.fresnel = clamp(material.fresnel + step[0], 0, 1);
  material.roughness_rad = std::sqrt(clamp(square(material.roughness_rad) + step[1], 0, square(kMaxRoughnessRad)));
}

}  // namespace vrecon::specular
