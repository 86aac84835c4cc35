#pragma once

#include "specular/refinement/surface_fit.hpp"

namespace vrecon::specular {

/// The normal and position that the photos suggest for one vertex, taken by itself.
struct VertexTarget {
  Vec3 normal = Vec3::Zero();
  float offset = 0;         ///< The move along the vertex's direction, in scene units.
  float normal_weight = 0;  ///< The confidence in the normal, from 0 to 1.
  float offset_weight = 0;  ///< The confidence in the offset, from 0 to 1.
};

/// Solves `fit` for the surface that best meets the targets, without applying the moves. Its data term is
///
///     sum over faces f, and over their corners v, of area_f / 3 *
///         (  normal_weight_v * log(1 + |tilt_fv|^2 / kTiltNoise^2)
///          + offset_weight_v * 2 sqrt(1 + move_fv^2 / kOffsetNoise^2))
///
/// where tilt_fv and move_fv are the differences between the face's change and the change that target v asks for. These
/// Cauchy and Charbonnier losses are minimised by iteratively reweighted least squares, so that a target that its
/// neighbours contradict loses its weight. The constraints keep the weights that they come with.
void fit_targets(SurfaceFit& fit, const Mesh& mesh, std::span<const VertexTarget> targets,
                 std::span<const VertexConstraint> constraints, const Regularization& regularization);

}  // namespace vrecon::specular
