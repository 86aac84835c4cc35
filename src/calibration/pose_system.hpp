#pragma once

#include <Eigen/Cholesky>
#include <span>
#include <vrecon/core/types.hpp>

namespace vrecon {

/// The normal equations of one Gauss-Newton step over the poses of several cameras.
///
/// Each camera's unknown is a twist (w, t) in the world's frame: a small rotation w about a pivot, followed by a
/// translation t. It moves a point p by w x (p - pivot) + t. A pivot near the measured points keeps rotation and
/// translation nearly independent, so that each can have a prior of its own.
class PoseSystem {
 public:
  /// A rotation vector in radians, followed by a translation in metres.
  using Twist = Eigen::Vector<double, 6>;

  /// A prior with this standard deviation holds a camera still, which removes the freedom to move the whole rig.
  static constexpr double kFixedSigma = 1e-9;

  /// The sums over all residuals between two cameras. A residual's Jacobian with respect to the second camera is minus
  /// that with respect to the first, so one 6 x 6 block serves both.
  struct PairSums {
    Eigen::Matrix<double, 6, 6> hessian = Eigen::Matrix<double, 6, 6>::Zero();
    Twist negative_gradient = Twist::Zero();
  };

  PoseSystem(std::size_t cameras, const Vec3& pivot_m)
      : pivot_m_(pivot_m),
        hessian_(Eigen::MatrixXd::Zero(6 * cameras, 6 * cameras)),
        negative_gradient_(Eigen::VectorXd::Zero(6 * cameras)) {}

  /// Adds one residual to `sums`: the first camera puts `point_m` further along the unit vector `direction` than the
  /// second camera does, by `residual_m`. Threads may call this at once, each with sums of its own.
  void add_residual(PairSums& sums, const Vec3& point_m, const Vec3& direction, float residual_m, float weight) const {
    Twist jacobian;
    jacobian << (point_m - pivot_m_).cross(direction).cast<double>(), direction.cast<double>();
    sums.hessian += weight * jacobian * jacobian.transpose();
    sums.negative_gradient -= weight * residual_m * jacobian;
  }

  /// Adds the residuals between the cameras numbered `first` and `second` to the equations.
  void add_pair(int first, int second, const PairSums& sums, double weight = 1) {
    for (const auto& [camera, sign] : {std::pair{first, 1.0}, std::pair{second, -1.0}}) {
      hessian_.block<6, 6>(6 * camera, 6 * first) += sign * weight * sums.hessian;
      hessian_.block<6, 6>(6 * camera, 6 * second) -= sign * weight * sums.hessian;
      negative_gradient_.segment<6>(6 * camera) += sign * weight * sums.negative_gradient;
    }
  }

  /// Adds a Gaussian prior about the pose `mean` for a camera that is at `current`. `sigmas` are the standard
  /// deviations of its rotations about, and translations along, the world's axes.
  void add_prior(int camera, const Pose& current, const Pose& mean, const Twist& sigmas) {
    const Pose to_mean = mean * current.inverse();
    const Eigen::AngleAxisf rotation(to_mean.linear());
    Twist twist;
    twist << (rotation.angle() * rotation.axis()).cast<double>(), (to_mean * pivot_m_ - pivot_m_).cast<double>();
    hessian_.diagonal().segment<6>(6 * camera) += sigmas.cwiseAbs2().cwiseInverse();
    negative_gradient_.segment<6>(6 * camera) += twist.cwiseQuotient(sigmas.cwiseAbs2());
  }

  /// Solves for the twists and applies them to the poses, each of which is a world_from_camera.
  void solve_and_update(std::span<Pose> poses) const {
    const Eigen::VectorXf twists = hessian_.ldlt().solve(negative_gradient_).cast<float>();
    for (int c = 0; c < std::ssize(poses); ++c) {
      const Vec3 rotation = twists.segment<3>(6 * c);
      const Vec3 translation_m = twists.segment<3>(6 * c + 3);
      poses[c] = Eigen::Translation3f(pivot_m_ + translation_m) *
                 Eigen::AngleAxisf(rotation.norm(), rotation.normalized()) * Eigen::Translation3f(-pivot_m_) * poses[c];
    }
  }

 private:
  Vec3 pivot_m_;
  Eigen::MatrixXd hessian_;
  Eigen::VectorXd negative_gradient_;
};

}  // namespace vrecon
