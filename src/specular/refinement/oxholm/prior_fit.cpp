#include <Eigen/IterativeLinearSolvers>

#include "specular/meshing/local_geometry.hpp"
#include "specular/refinement/oxholm/oxholm.hpp"

namespace vrecon::specular::oxholm {
namespace {

using SparseMatrix = Eigen::SparseMatrix<float>;

constexpr float kPriorWeight = 0.3f;  ///< The energy's w. Higher values give evener triangles, but worse normals.

struct VertexGradient {
  int vertex;
  Vec3 gradient;
};

/// Collects scalar residuals with their sparse Jacobian by the vertices' coordinates.
class LeastSquaresProblem {
 public:
  void add(float residual, std::initializer_list<VertexGradient> gradients) {
    for (const auto& [vertex, gradient] : gradients) {
      for (int axis = 0; axis < 3; ++axis) entries_.emplace_back(residuals_.size(), 3 * vertex + axis, gradient[axis]);
    }
    residuals_.push_back(residual);
  }

  /// Returns the Gauss-Newton step for all coordinates, restricted to the span of the columns of `basis`.
  Eigen::VectorXf solve(const SparseMatrix& basis) const {
    constexpr int kMaxIterations = 200;
    constexpr float kTolerance = 1e-3f;
    SparseMatrix jacobian(std::ssize(residuals_), basis.rows());
    jacobian.setFromTriplets(entries_.begin(), entries_.end());
    jacobian = jacobian * basis;
    Eigen::LeastSquaresConjugateGradient<SparseMatrix> solver(jacobian);
    solver.setMaxIterations(kMaxIterations).setTolerance(kTolerance);
    return -(basis * solver.solve(Eigen::VectorXf::Map(residuals_.data(), jacobian.rows())).eval());
  }

 private:
  std::vector<Eigen::Triplet<float>> entries_;
  std::vector<float> residuals_;
};

LeastSquaresProblem linearize(const Mesh& mesh, std::span<const VertexTarget> targets) {
  const float mean_area = float(area_m2(mesh)) / float(mesh.faces.size());
  const float ideal_length = std::sqrt(2 * mean_area / std::sin(kPi / 3));
  const float area_weight = kPriorWeight / ideal_length;
  LeastSquaresProblem problem;
  for (const Vec3i& face : mesh.faces) {
    // The gradient of a face's area by a corner is half the normal crossed with the opposite edge.
    const Vec3 area = mesh.area_vector(face);
    const Vec3 scaled_normal = area_weight / 2 * area.normalized();
    const auto area_gradient = [&](int corner) {
      return VertexGradient{face[corner], scaled_normal.cross(opposite_edge(mesh, face, corner))};
    };
    problem.add(area_weight * (area.norm() - mean_area), {area_gradient(0), area_gradient(1), area_gradient(2)});

    for (int i = 0; i < 3; ++i) {
      const int from = face[i];
      const int to = face[(i + 1) % 3];
      if (from > to) continue;  // The face on the edge's other side adds it.
      const Vec3 edge = mesh.vertices[to] - mesh.vertices[from];
      const Vec3 normal = (targets[from].normal + targets[to].normal).normalized();
      problem.add(edge.dot(normal), {{to, normal}, {from, -normal}});
      const Vec3 length_gradient = kPriorWeight * edge.normalized();
      problem.add(kPriorWeight * (edge.norm() - ideal_length), {{to, length_gradient}, {from, -length_gradient}});
    }
  }
  return problem;
}

/// Returns a matrix with a row for each coordinate of the mesh, whose columns are the motions that are allowed.
SparseMatrix motion_basis(std::span<const VertexTarget> targets, Motion motion) {
  const int vertex_count = int(targets.size());
  const int coordinate_count = 3 * vertex_count;
  SparseMatrix basis(coordinate_count, motion == Motion::kAlongNormals ? vertex_count : coordinate_count);
  basis.reserve(Eigen::VectorXi::Constant(basis.cols(), 3));
  for (int v = 0; v < vertex_count; ++v) {
    for (int axis = 0; axis < 3; ++axis) {
      const int coordinate = 3 * v + axis;
      if (motion == Motion::kAlongNormals) {
        basis.insert(coordinate, v) = targets[v].normal[axis];
      } else {
        basis.insert(coordinate, coordinate) = 1;
      }
    }
  }
  return basis;
}

}  // namespace

void fit_with_priors(Mesh& mesh, std::span<const VertexTarget> targets, Motion motion, float max_move, const Box& box) {
  const Eigen::VectorXf moves = linearize(mesh, targets).solve(motion_basis(targets, motion));
  for (std::int64_t v = 0; v < std::ssize(mesh.vertices); ++v) {
    const Vec3 move = moves.segment<3>(3 * v);
    mesh.vertices[v] += move / std::max(1.0f, move.norm() / max_move);
  }

  const Box current = bounds(mesh);
  const float scale = box.diagonal().norm() / current.diagonal().norm();
  for (Vec3& vertex : mesh.vertices) vertex = box.center() + scale * (vertex - current.center());
}

}  // namespace vrecon::specular::oxholm
