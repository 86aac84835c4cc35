#pragma once

#include <Eigen/SparseCore>
#include <vrecon/geometry/mesh.hpp>
#include <vrecon/specular/table.hpp>

/// The surface fit, through which the mirror solvers move the mesh. Each vertex v moves by a distance m_v along a fixed
/// direction, and the masks' margin changes by d. These unknowns minimise
///
///       sum over faces f of (c_f' H_f c_f - 2 b_f' c_f)                            the data, as FaceEnergy
///     + sum over constraints of weight * (j * m_v + j_margin * d - target)^2       silhouettes, as VertexConstraint
///     + bending * sum over edges e of length_e / heights_e * rho(angle_e)
///     + damping * sum over vertices v of area_v * m_v^2  +  margin_damping * d^2
///
/// The change c_f of a face and the dihedral angle at an edge are linearised in the moves. The bending term is the
/// hinge energy of Grinspun et al., "Discrete Shells" (2003), where heights_e is the sum of the heights of the edge's
/// two faces. In place of their square it has the Charbonnier loss rho(a) = 2 k^2 (sqrt(1 + a^2 / k^2) - 1), with
/// k = crease_rad, which grows only linearly across a crease and so lets sharp edges stay sharp. In a valley it
/// has the Cauchy loss k^2 log(1 + a^2 / k^2), which prefers a sharp corner to a fillet. Few views see into such a
/// corner, so it is mostly this term that makes the walls meet.
namespace vrecon::specular {

/// The normal equations, hessian * x = rhs, of a small weighted least-squares problem.
template <int Size>
struct LeastSquares {
  Eigen::Matrix<float, Size, Size> hessian = Eigen::Matrix<float, Size, Size>::Zero();
  Eigen::Vector<float, Size> rhs = Eigen::Vector<float, Size>::Zero();

  /// Adds the term weight * |jacobian * x - residual|^2.
  void add(const Eigen::Matrix<float, 4, Size>& jacobian, const Eigen::Vector4f& residual, float weight) {
    hessian += weight * jacobian.transpose().lazyProduct(jacobian);
    rhs += weight * jacobian.transpose().lazyProduct(residual);
  }

  void operator+=(const LeastSquares& other) {
    hessian += other.hessian;
    rhs += other.rhs;
  }
};

/// The H and b of the quadratic energy c' H c - 2 b' c of a face's change c. That change has three components: a move
/// along the face's normal, and two tilts of the normal along the tangents of frame_about().
using FaceEnergy = LeastSquares<3>;

/// A soft linear constraint on one vertex: jacobian * (its move) + margin_jacobian * (the margin's change) = target.
struct VertexConstraint {
  int vertex = 0;
  float target = 0;
  float weight = 0;
  float jacobian = 1;
  float margin_jacobian = 0;
};

/// The weights of the terms that do not depend on the photos.
struct Regularization {
  float bending = 0;            ///< Higher values give a smoother surface.
  float crease_rad = 1;         ///< Dihedral angles beyond this are smoothed less and less.
  float damping = 0;            ///< Higher values keep the vertices nearer to where they start.
  float margin_damping = 1e9f;  ///< The default is so high that the margin stays as it is.
};

/// Minimises the energy above for a closed, manifold mesh, by conjugate gradients on the sparse normal equations.
class SurfaceFit {
 public:
  /// The mesh must outlive this object, and its faces must not change.
  explicit SurfaceFit(Mesh& mesh);

  /// Returns the unit direction along which each vertex moves. These are smoothed vertex normals, so that neighbours do
  /// not cross as they move.
  const std::vector<Vec3>& directions() const { return directions_; }

  /// Finds the moves without making them. Each call reweights the bending term at the moves of the call before, and
  /// starts from those, so that repeated calls are iteratively reweighted least squares.
  void solve(std::span<const FaceEnergy> face_energies, std::span<const VertexConstraint> constraints,
             const Regularization& regularization);

  float move(int vertex) const { return unknowns_[vertex]; }
  float margin_change() const { return unknowns_[margin_index()]; }
  Vec3 face_change(int face) const;

  void scale_solution(float factor) { unknowns_ *= factor; }

  /// Moves the vertices, none further than `max_move`. The directions are then recomputed and the solution is zero.
  void apply(float max_move);

 private:
  /// An edge with its two faces, given as the edge's two ends and then the far corner of each face.
  using Hinge = Eigen::Vector4i;

  int margin_index() const { return int(mesh_->vertices.size()); }

  /// Zeroes the solution and computes the directions, for the mesh as it is.
  void restart();

  /// Returns the Jacobian of a face's change with respect to the moves of its three vertices.
  Eigen::Matrix3f face_jacobian(const Vec3i& face) const;

  /// For each entry of the Hessian of one face or one hinge, its position within its row of `hessian_`.
  template <int Size>
  using Slots = Eigen::Matrix<std::uint16_t, Size, Size>;

  LeastSquares<3> face_term(const Vec3i& face, const FaceEnergy& energy, float damping) const;
  LeastSquares<4> bending_term(const Hinge& hinge, const Regularization& regularization) const;

  template <int Size>
  std::vector<Slots<Size>> find_slots(const std::vector<Eigen::Vector<int, Size>>& elements) const;

  /// Adds `term_of(i)` for each face or hinge i to `hessian_` and `rhs`.
  template <int Size, class TermOf>
  void add_terms(const std::vector<Eigen::Vector<int, Size>>& elements, const std::vector<Slots<Size>>& slots,
                 const TermOf& term_of, Eigen::VectorXf& rhs);
  void add_constraint(const VertexConstraint& constraint, Eigen::VectorXf& rhs);

  Mesh* mesh_;
  Adjacency adjacency_;
  std::vector<Hinge> hinges_;
  std::vector<Slots<3>> face_slots_;
  std::vector<Slots<4>> hinge_slots_;
  std::vector<Vec3> directions_;
  Eigen::SparseMatrix<float, Eigen::RowMajor> hessian_;  ///< Its pattern is built once, and only its values change.
  Eigen::VectorXf unknowns_;                             ///< The move of each vertex, and then the margin's change.
};

/// Returns the silhouette constraints for a SurfaceFit: in each view the mesh's contour should reach the mask's
/// outline, and nothing should stick out of it or into the table. The vertices move along `directions`.
///
/// The weights fall as the masks disagree more with the mesh, but never below those for a disagreement of `max_noise`
/// scene units. A low value therefore holds the mesh firmly even to noisy outlines.
std::vector<VertexConstraint> contour_constraints(const Views& views, const std::optional<Table>& table,
                                                  const Mesh& mesh, std::span<const Vec3> directions, float edge_length,
                                                  float max_noise);

}  // namespace vrecon::specular
