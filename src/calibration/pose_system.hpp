#pragma once

#include <Eigen/Cholesky>
#include <span>
#include <vrecon/core/types.hpp>

namespace vrecon {

/// Least squares for a small motion of each of some cameras: a turn about `pivot_m`, and then a shift.
class PoseSystem {
 public:
  using Twist = Eigen::Vector<double, 6>;

  PoseSystem(std::size_t cameras, const Vec3& pivot_m)
      : pivot_m_(pivot_m),
        hessian_(Eigen::MatrixXd::Zero(6 * cameras, 6 * cameras)),
        pull_(Eigen::VectorXd::Zero(6 * cameras)) {}

  /// The sums for two cameras, the first of which puts points further along some directions than the second does.
  struct Pair {
    Eigen::Matrix<double, 6, 6> hessian = Eigen::Matrix<double, 6, 6>::Zero();
    Twist pull = Twist::Zero();
  };

  void add(Pair& pair, const Vec3& point_m, const Vec3& direction, float gap_m, float weight) const {
    Twist slope;
    slope << (point_m - pivot_m_).cross(direction).cast<double>(), direction.cast<double>();
    pair.hessian += weight * slope * slope.transpose();
    pair.pull -= weight * gap_m * slope;
  }

  void add(int first, int second, const Pair& pair, double weight = 1) {
    for (const auto& [row, sign] : {std::pair{first, 1.0}, std::pair{second, -1.0}}) {
      hessian_.block<6, 6>(6 * row, 6 * first) += sign * weight * pair.hessian;
      hessian_.block<6, 6>(6 * row, 6 * second) -= sign * weight * pair.hessian;
      pull_.segment<6>(6 * row) += sign * weight * pair.pull;
    }
  }

  /// Draws a camera toward `home`, with these standard deviations for its turns and shifts along the world's axes.
  void tether(int camera, const Pose& now, const Pose& home, const Twist& sigmas) {
    const Pose back = home * now.inverse();
    const Eigen::AngleAxisf turn(back.linear());
    Twist twist;
    twist << (turn.angle() * turn.axis()).cast<double>(), (back * pivot_m_ - pivot_m_).cast<double>();
    hessian_.diagonal().segment<6>(6 * camera) += sigmas.cwiseAbs2().cwiseInverse();
    pull_.segment<6>(6 * camera) += twist.cwiseQuotient(sigmas.cwiseAbs2());
  }

  /// Moves the poses, each a world_from_camera.
  void solve(std::span<Pose> poses) const {
    const Eigen::VectorXf twists = hessian_.ldlt().solve(pull_).cast<float>();
    for (int c = 0; c < std::ssize(poses); ++c) {
      const Vec3 turn = twists.segment<3>(6 * c);
      poses[c] = Eigen::Translation3f(pivot_m_ + twists.segment<3>(6 * c + 3)) *
                 Eigen::AngleAxisf(turn.norm(), turn.normalized()) * Eigen::Translation3f(-pivot_m_) * poses[c];
    }
  }

 private:
  Vec3 pivot_m_;
  Eigen::MatrixXd hessian_;
  Eigen::VectorXd pull_;
};

}  // namespace vrecon
