#include "specular/refinement/surface_fit.hpp"

#include <Eigen/IterativeLinearSolvers>
#include <algorithm>
#include <vrecon/core/parallel.hpp>

#include "specular/meshing/local_geometry.hpp"

namespace vrecon::specular {

template <int Size>
std::vector<SurfaceFit::Slots<Size>> SurfaceFit::find_slots(
    const std::vector<Eigen::Vector<int, Size>>& elements) const {
  std::vector<Slots<Size>> slots(elements.size());
  parallel_for(std::ssize(slots), [&](std::int64_t element) {
    const Eigen::Vector<int, Size>& vertices = elements[element];
    for (int i = 0; i < Size; ++i) {
      const std::span<const int> row(hessian_.innerIndexPtr() + hessian_.outerIndexPtr()[vertices[i]],
                                     hessian_.innerIndexPtr() + hessian_.outerIndexPtr()[vertices[i] + 1]);
      for (int j = 0; j < Size; ++j) {
        // A row is short and sorted, so counting the columns before an entry finds it without any branch.
        slots[element](i, j) = std::ranges::count_if(row, [&](int column) { return column < vertices[j]; });
      }
    }
  });
  return slots;
}

template <int Size, class TermOf>
void SurfaceFit::add_terms(const std::vector<Eigen::Vector<int, Size>>& elements, const std::vector<Slots<Size>>& slots,
                           const TermOf& term_of, Eigen::VectorXf& rhs) {
  // A batch of terms is computed in parallel and then added in order, so the sums do not depend on the threads.
  constexpr std::int64_t kBatchSize = 8192;
  std::vector<LeastSquares<Size>> terms(kBatchSize);
  for (std::int64_t first = 0; first < std::ssize(elements); first += kBatchSize) {
    const std::int64_t count = std::min(kBatchSize, std::ssize(elements) - first);
    parallel_for(count, [&](std::int64_t i) { terms[i] = term_of(first + i); });
    for (std::int64_t i = 0; i < count; ++i) {
      const Eigen::Vector<int, Size>& vertices = elements[first + i];
      for (int row = 0; row < Size; ++row) {
        float* values = hessian_.valuePtr() + hessian_.outerIndexPtr()[vertices[row]];
        for (int column = 0; column < Size; ++column)
          values[slots[first + i](row, column)] += terms[i].hessian(row, column);
        rhs[vertices[row]] += terms[i].rhs[row];
      }
    }
  }
}

SurfaceFit::SurfaceFit(Mesh& mesh) : mesh_(&mesh), adjacency_(mesh) {
  // Each half-edge belongs to one face, and this table holds that face's third vertex.
  std::vector<int> far_corners(adjacency_.neighbours.size());
  const auto far_corner = [&](int from, int to) -> int& { return far_corners[half_edge_index(adjacency_, from, to)]; };
  for (const Vec3i& face : mesh.faces) {
    for (int i = 0; i < 3; ++i) far_corner(face[i], face[(i + 1) % 3]) = face[(i + 2) % 3];
  }

  // A vertex is coupled to itself, to the margin, to its neighbours, and to the far corner of each hinge of which it is
  // the other far corner. The margin is coupled to everything.
  constexpr int kEntriesPerRow = 16;  // A vertex with six neighbours has 14.
  const int vertex_count = int(mesh.vertices.size());
  hessian_.resize(vertex_count + 1, vertex_count + 1);
  hessian_.reserve(kEntriesPerRow * vertex_count);
  std::vector<int> columns;
  for (int v = 0; v < vertex_count; ++v) {
    columns = {v, margin_index()};
    for (const int neighbour : adjacency_.of(v)) {
      const int corner = far_corner(v, neighbour);
      if (v < neighbour) hinges_.emplace_back(v, neighbour, corner, far_corner(neighbour, v));
      columns.push_back(neighbour);
      columns.push_back(far_corner(corner, neighbour));
    }
    std::ranges::sort(columns);
    columns.erase(std::ranges::unique(columns).begin(), columns.end());
    hessian_.startVec(v);
    for (const int column : columns) hessian_.insertBack(v, column) = 0;
  }
  hessian_.startVec(margin_index());
  for (int column = 0; column <= vertex_count; ++column) hessian_.insertBack(margin_index(), column) = 0;
  hessian_.finalize();
  face_slots_ = find_slots(mesh.faces);
  hinge_slots_ = find_slots(hinges_);
  restart();
}

void SurfaceFit::restart() {
  constexpr int kSmoothingPasses = 2;
  constexpr float kNeighbourWeight = 0.5f;  // The vertex's own direction has a weight of 1.
  unknowns_.setZero(hessian_.rows());
  directions_ = vertex_normals(*mesh_);
  for (int pass = 0; pass < kSmoothingPasses; ++pass) {
    const std::vector<Vec3> previous = directions_;
    for (int v = 0; v < std::ssize(previous); ++v) {
      for (const int neighbour : adjacency_.of(v)) directions_[v] += kNeighbourWeight * previous[neighbour];
      directions_[v].normalize();
    }
  }
}

Eigen::Matrix3f SurfaceFit::face_jacobian(const Vec3i& face) const {
  // If the corners rise along the normal, the face rises by their mean and its normal tilts against their gradient.
  const Eigen::Matrix3f frame = frame_about(mesh_->area_vector(face).normalized());
  Eigen::Matrix3f jacobian;
  jacobian.row(0).setConstant(1.0f / 3);
  jacobian.bottomRows<2>() = -frame.leftCols<2>().transpose() * barycentric_gradients(*mesh_, face);

  // A corner rises by only the part of its move that lies along the normal.
  for (int i = 0; i < 3; ++i) jacobian.col(i) *= directions_[face[i]].dot(frame.col(2));
  return jacobian;
}

Vec3 SurfaceFit::face_change(int face) const {
  const Vec3i& corners = mesh_->faces[face];
  return face_jacobian(corners) * unknowns_(corners);
}

LeastSquares<3> SurfaceFit::face_term(const Vec3i& face, const FaceEnergy& energy, float damping) const {
  constexpr float kMinDiagonal = 1e-9f;  // This keeps the Hessian positive definite when there is no damping.
  const float area = mesh_->area_vector(face).norm();
  if (area == 0) return {};  // Such a face has no normal, and its NaNs would spread to every vertex.
  const Eigen::Matrix3f jacobian = face_jacobian(face);
  const float diagonal = damping * area / 3 + kMinDiagonal;
  return {.hessian = jacobian.transpose() * energy.hessian * jacobian + diagonal * Eigen::Matrix3f::Identity(),
          .rhs = jacobian.transpose() * energy.rhs};
}

LeastSquares<4> SurfaceFit::bending_term(const Hinge& hinge, const Regularization& regularization) const {
  constexpr float kMinHeightPerLength = 0.05f;  // A thinner face would make its hinge arbitrarily stiff.
  const std::vector<Vec3>& vertices = mesh_->vertices;
  const Vec3& start = vertices[hinge[0]];
  const Vec3 edge = vertices[hinge[1]] - start;
  const float length = edge.norm() + 1e-6f;
  std::array<Vec3, 2> normals = {edge.cross(vertices[hinge[2]] - start), (vertices[hinge[3]] - start).cross(edge)};

  // The dihedral angle is positive on a ridge. Raising a far corner lowers it by one over that face's height, and the
  // edge's two ends share the opposite effect according to where the corner lies along the edge.
  Eigen::Vector4f jacobian = Eigen::Vector4f::Zero();
  float heights = 0;
  for (int side = 0; side < 2; ++side) {
    const int corner = hinge[2 + side];
    const float height = std::max(normals[side].norm() / length, kMinHeightPerLength * length);
    const float along_edge = (vertices[corner] - start).dot(edge) / square(length);
    normals[side].normalize();
    jacobian[0] += (1 - along_edge) / height * normals[side].dot(directions_[hinge[0]]);
    jacobian[1] += along_edge / height * normals[side].dot(directions_[hinge[1]]);
    jacobian[2 + side] = -normals[side].dot(directions_[corner]) / height;
    heights += height;
  }
  const float angle = std::atan2(normals[0].cross(normals[1]).dot(edge) / length, normals[0].dot(normals[1]));
  const float angle_after_moves = angle + jacobian.dot(unknowns_(hinge));
  const float excess = 1 + square(angle_after_moves / regularization.crease_rad);
  const float weight = regularization.bending * length / heights / (angle_after_moves < 0 ? excess : std::sqrt(excess));
  return {.hessian = weight * jacobian * jacobian.transpose(), .rhs = -weight * angle * jacobian};
}

void SurfaceFit::add_constraint(const VertexConstraint& constraint, Eigen::VectorXf& rhs) {
  const auto& [vertex, target, weight, jacobian, margin_jacobian] = constraint;
  const int margin = margin_index();
  hessian_.coeffRef(vertex, vertex) += weight * jacobian * jacobian;
  hessian_.coeffRef(vertex, margin) += weight * jacobian * margin_jacobian;
  hessian_.coeffRef(margin, vertex) = hessian_.coeff(vertex, margin);
  hessian_.coeffRef(margin, margin) += weight * margin_jacobian * margin_jacobian;
  rhs[vertex] += weight * jacobian * target;
  rhs[margin] += weight * margin_jacobian * target;
}

void SurfaceFit::solve(std::span<const FaceEnergy> face_energies, std::span<const VertexConstraint> constraints,
                       const Regularization& regularization) {
  hessian_.coeffs().setZero();
  Eigen::VectorXf rhs = Eigen::VectorXf::Zero(hessian_.rows());
  add_terms(
      mesh_->faces, face_slots_,
      [&](std::int64_t f) { return face_term(mesh_->faces[f], face_energies[f], regularization.damping); }, rhs);
  add_terms(hinges_, hinge_slots_, [&](std::int64_t h) { return bending_term(hinges_[h], regularization); }, rhs);
  hessian_.coeffRef(margin_index(), margin_index()) = regularization.margin_damping;
  for (const VertexConstraint& constraint : constraints) add_constraint(constraint, rhs);

  constexpr int kMaxIterations = 200;
  constexpr float kTolerance = 1e-3f;  // The residual at which to stop, relative to the right-hand side.
  Eigen::ConjugateGradient<decltype(hessian_), Eigen::Lower | Eigen::Upper> solver(hessian_);
  solver.setMaxIterations(kMaxIterations).setTolerance(kTolerance);
  unknowns_ = solver.solveWithGuess(rhs, unknowns_).eval();
}

void SurfaceFit::apply(float max_move) {
  for (int v = 0; v < std::ssize(directions_); ++v) {
    mesh_->vertices[v] += clamp(unknowns_[v], -max_move, max_move) * directions_[v];
  }
  restart();
}

}  // namespace vrecon::specular
