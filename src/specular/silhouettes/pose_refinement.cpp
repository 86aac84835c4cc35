#include <Eigen/Cholesky>

#include "core/statistics.hpp"
#include "specular/silhouettes/frontier.hpp"
#include "specular/silhouettes/view_corrections.hpp"

namespace vrecon::specular {
namespace {

/// A view's unknowns are a rotation vector and a step toward the origin. The rotation is multiplied by the camera's
/// distance, so that all four are lengths at the object, in scene units. After those of all views comes one more
/// unknown, the masks' margin, which would otherwise be mistaken for steps toward the origin.
constexpr int kViewUnknowns = 4;

/// A gap depends on the unknowns of its two views, and on the margin.
constexpr int kGapUnknowns = 2 * kViewUnknowns + 1;

constexpr double kPriorDeviation = 1.5;  ///< Each unknown is expected to be about this large.
constexpr float kMinGapNoise = 0.1f;     ///< No gap is trusted to less than this many scene units.
constexpr int kMinPointsPerUnknown = 3;  ///< With fewer frontier points the poses are left alone.
constexpr int kGaussNewtonSteps = 6;

Viewpoint corrected(Viewpoint viewpoint, const Eigen::Vector4f& correction) {
  const Vec3 rotation_rad = correction.head<3>() / viewpoint.center_m.norm();
  viewpoint.center_m -= correction.w() * viewpoint.center_m.normalized();
  viewpoint.rotation *= Eigen::AngleAxisf(-rotation_rad.norm(), rotation_rad.normalized()).toRotationMatrix();
  return viewpoint;
}

/// Returns the derivatives of a point's gap by its first view's unknowns, its second view's, and the margin.
Eigen::Vector<float, kGapUnknowns> gap_jacobian(const Views& views, const FrontierPoint& point) {
  Eigen::Vector<float, kGapUnknowns> jacobian = Eigen::Vector<float, kGapUnknowns>::Zero();
  for (int i = 0; i < 2; ++i) {
    const Viewpoint& viewpoint = views.of_object[point.views[i]].viewpoint;
    const Vec3 ray = point.on_rays[i] - viewpoint.center_m;
    const float sign = i == 0 ? 1 : -1;
    const float distance = viewpoint.center_m.norm();
    jacobian.segment<3>(kViewUnknowns * i) = sign * ray.cross(point.normal) / distance;
    jacobian[kViewUnknowns * i + 3] = -sign * viewpoint.center_m.dot(point.normal) / distance;
    jacobian[kGapUnknowns - 1] -= sign * ray.norm() / viewpoint.lens.fx;
  }
  return jacobian;
}

/// Returns the Gauss-Newton step from `corrections`, which the scene's poses and the points already include.
Eigen::VectorXd pose_step(const Views& views, const std::vector<FrontierPoint>& points,
                          const Eigen::VectorXd& corrections) {
  const float noise = std::max(robust_deviation(points, &FrontierPoint::gap), kMinGapNoise);
  const Eigen::Index size = corrections.size();
  const Eigen::Index margin_index = size - 1;
  Eigen::MatrixXd hessian = Eigen::MatrixXd::Identity(size, size) / (kPriorDeviation * kPriorDeviation);
  Eigen::VectorXd rhs = -hessian * corrections;
  for (const FrontierPoint& point : points) {
    std::array<Eigen::Index, kGapUnknowns> indices{};
    for (int i = 0; i < kViewUnknowns; ++i) {
      indices[i] = kViewUnknowns * point.views[0] + i;
      indices[kViewUnknowns + i] = kViewUnknowns * point.views[1] + i;
    }
    indices.back() = margin_index;

    // The margin is never applied to the outlines, so its effect is added to the residual here.
    const Eigen::Vector<float, kGapUnknowns> jacobian = gap_jacobian(views, point);
    const double residual = point.gap() + jacobian[kGapUnknowns - 1] * corrections[margin_index];
    const double weight = cauchy_precision(double(square(noise)), residual * residual / 4);
    hessian(indices, indices) += weight * (jacobian * jacobian.transpose()).cast<double>();
    rhs(indices) -= weight * residual * jacobian.cast<double>();
  }
  return hessian.ldlt().solve(rhs);
}

/// Returns whether the gaps have shrunk by more than wrong corrections could shrink them.
bool gaps_are_explained(float deviation_before, float deviation_after) {
  // Wrong poses can close 40% of the gaps that noisy outlines leave.
  constexpr float kMaxShareLeft = 0.5f;
  // Pixels and the rounding of a mask's corners alone leave gaps that a few tenths of a pixel would close.
  constexpr float kMinImprovement = 0.25f;
  return deviation_after < std::min(kMaxShareLeft * deviation_before, deviation_before - kMinImprovement);
}

}  // namespace

float refine_poses(Views& views) {
  const Outlines outlines = trace_outline_rays(views);
  std::vector<FrontierPoint> points = find_frontier_points(views, outlines);
  const auto view_count = std::ssize(views.of_object);
  if (std::ssize(points) < kMinPointsPerUnknown * kViewUnknowns * view_count) return 0;
  const float deviation_before = robust_deviation(points, &FrontierPoint::gap);
  std::vector<Viewpoint> original(view_count);
  std::ranges::transform(views.of_object, original.begin(), &MaskedView::viewpoint);

  Eigen::VectorXd corrections = Eigen::VectorXd::Zero(kViewUnknowns * view_count + 1);
  for (int step = 0; step < kGaussNewtonSteps; ++step) {
    corrections += pose_step(views, points, corrections);
    for (int i = 0; i < view_count; ++i) {
      views.of_object[i].viewpoint =
          corrected(original[i], corrections.segment<kViewUnknowns>(kViewUnknowns * i).cast<float>());
    }
    points = find_frontier_points(views, outlines);
  }

  if (!gaps_are_explained(deviation_before, robust_deviation(points, &FrontierPoint::gap))) {
    for (int i = 0; i < view_count; ++i) views.of_object[i].viewpoint = original[i];
    return 0;
  }
  float squared_angles = 0;
  for (int i = 0; i < view_count; ++i) {
    squared_angles += square(float(corrections.segment<3>(kViewUnknowns * i).norm()) / original[i].center_m.norm());
  }
  return std::sqrt(squared_angles / float(view_count));
}

}  // namespace vrecon::specular
