#include "specular/surface_fit.hpp"

#include <Eigen/IterativeLinearSolvers>
#include <algorithm>

#include "specular/mirror.hpp"

namespace vrecon::specular {
namespace {

using Matrix = Eigen::SparseMatrix<float, Eigen::RowMajor>;

template <int Count>
void add_block(Matrix& matrix, const Eigen::Vector<int, Count>& places,
               const Eigen::Matrix<float, Count, Count>& block) {
  for (int i = 0; i < Count; ++i) {
    const int* columns = matrix.innerIndexPtr();
    const int begin = matrix.outerIndexPtr()[places[i]], end = matrix.outerIndexPtr()[places[i] + 1];
    for (int j = 0; j < Count; ++j) {
      matrix.valuePtr()[begin + std::count_if(columns + begin, columns + end, [&](int c) { return c < places[j]; })] +=
          block(i, j);
    }
  }
}

}  // namespace

SurfaceFit::SurfaceFit(Mesh& mesh) : mesh_(&mesh), adjacency_(mesh) {
  const int count = int(mesh.vertices.size());
  std::vector<int> corners(adjacency_.neighbours.size());  // For each directed edge, the third vertex of its face.
  const auto edge = [&](int from, int to) {
    return &*std::ranges::find(adjacency_.of(from), to) - adjacency_.neighbours.data();
  };
  for (const Vec3i& face : mesh.faces) {
    for (int i = 0; i < 3; ++i) corners[edge(face[i], face[(i + 1) % 3])] = face[(i + 2) % 3];
  }

  matrix_.resize(count + 1, count + 1);
  matrix_.reserve(16 * count);
  std::vector<int> row;
  for (int v = 0; v < count; ++v) {
    row = {v, count};
    for (const int next : adjacency_.of(v)) {
      const int corner = corners[edge(v, next)];
      if (v < next) hinges_.push_back({{v, next, corner, corners[edge(next, v)]}});
      row.insert(row.end(), {next, corners[edge(corner, next)]});
    }
    std::ranges::sort(row);
    row.erase(std::ranges::unique(row).begin(), row.end());
    matrix_.startVec(v);
    for (const int column : row) matrix_.insertBack(v, column) = 0;
  }
  matrix_.startVec(count);
  for (int column = 0; column <= count; ++column) matrix_.insertBack(count, column) = 0;
  matrix_.finalize();
  start();
}

void SurfaceFit::start() {
  moves_.setZero(matrix_.rows());
  directions_ = vertex_normals(*mesh_);
  for (int pass = 0; pass < 2; ++pass) {
    const std::vector<Vec3> before = directions_;
    for (int v = 0; v < std::ssize(before); ++v) {
      for (const int next : adjacency_.of(v)) directions_[v] += 0.5f * before[next];
      directions_[v].normalize();
    }
  }
}

Eigen::Matrix3f SurfaceFit::change_by_moves(const Vec3i& face) const {
  const Eigen::Matrix3f frame = frame_about(mesh_->area_vector(face).normalized());
  Eigen::Matrix3f change;
  change.row(0).setConstant(1.0f / 3);
  change.bottomRows<2>() = -frame.leftCols<2>().transpose() * weight_gradients(*mesh_, face);
  for (int i = 0; i < 3; ++i) change.col(i) *= directions_[face[i]].dot(frame.col(2));
  return change;
}

Vec3 SurfaceFit::change(int face) const { return change_by_moves(mesh_->faces[face]) * moves_(mesh_->faces[face]); }

void SurfaceFit::add_bending(const Hinge& hinge, const Stiffness& stiffness, Eigen::VectorXf& pull) {
  const Eigen::Vector4i& v = hinge.vertices;
  const std::vector<Vec3>& at = mesh_->vertices;
  const Vec3 edge = at[v[1]] - at[v[0]];
  const float length = edge.norm() + 1e-6f;
  std::array<Vec3, 2> normals = {edge.cross(at[v[2]] - at[v[0]]), (at[v[3]] - at[v[0]]).cross(edge)};
  Eigen::Vector4f slope = Eigen::Vector4f::Zero();  // Of the angle, which is positive on a ridge.
  float heights = 0;
  for (int side = 0; side < 2; ++side) {
    const float height = std::max(normals[side].norm() / length, 0.05f * length);
    const float along = (at[v[2 + side]] - at[v[0]]).dot(edge) / square(length);
    normals[side].normalize();
    slope[0] += (1 - along) / height * normals[side].dot(directions_[v[0]]);
    slope[1] += along / height * normals[side].dot(directions_[v[1]]);
    slope[2 + side] = -normals[side].dot(directions_[v[2 + side]]) / height;
    heights += height;
  }
  const float angle = std::atan2(normals[0].cross(normals[1]).dot(edge) / length, normals[0].dot(normals[1]));
  const float now = angle + slope.dot(moves_(v));
  const float weight = stiffness.bending * length / heights / std::sqrt(1 + square(now / stiffness.crease_rad));
  add_block<4>(matrix_, v, weight * slope * slope.transpose());
  pull(v) -= weight * angle * slope;
}

void SurfaceFit::solve(std::span<const Evidence> evidence, std::span<const Anchor> anchors,
                       const Stiffness& stiffness) {
  const int margin = int(mesh_->vertices.size());
  matrix_.coeffs().setZero();
  Eigen::VectorXf pull = Eigen::VectorXf::Zero(matrix_.rows());
  for (std::size_t f = 0; f < evidence.size(); ++f) {
    const Vec3i& face = mesh_->faces[f];
    const float area = mesh_->area_vector(face).norm();
    if (area == 0) continue;  // It has no normal, and its NaNs would spread to every vertex.
    const Eigen::Matrix3f change = change_by_moves(face);
    const float damping = stiffness.damping * area / 3 + 1e-9f;
    add_block<3>(matrix_, face,
                 change.transpose() * evidence[f].hessian * change + damping * Eigen::Matrix3f::Identity());
    pull(face) += change.transpose() * evidence[f].pull;
  }
  for (const Hinge& hinge : hinges_) add_bending(hinge, stiffness, pull);
  matrix_.coeffRef(margin, margin) = stiffness.margin;
  for (const auto& [vertex, target, weight, slope, margin_slope] : anchors) {
    matrix_.coeffRef(vertex, vertex) += weight * slope * slope;
    matrix_.coeffRef(margin, vertex) = matrix_.coeffRef(vertex, margin) += weight * slope * margin_slope;
    matrix_.coeffRef(margin, margin) += weight * margin_slope * margin_slope;
    pull[vertex] += weight * slope * target;
    pull[margin] += weight * margin_slope * target;
  }
  Eigen::ConjugateGradient<Matrix, Eigen::Lower | Eigen::Upper> solver(matrix_);
  solver.setMaxIterations(200).setTolerance(1e-3f);
  moves_ = solver.solveWithGuess(pull, moves_).eval();
}

void SurfaceFit::apply(float limit) {
  for (int v = 0; v < std::ssize(directions_); ++v)
    mesh_->vertices[v] += clamp(moves_[v], -limit, limit) * directions_[v];
  start();
}

}  // namespace vrecon::specular
