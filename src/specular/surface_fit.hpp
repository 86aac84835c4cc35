#pragma once

#include <Eigen/SparseCore>
#include <vrecon/geometry/mesh.hpp>

namespace vrecon::specular {

/// What the photos say about a face: the energy c' H c - 2 g' c of a change c, which is a move along the face's
/// normal and two tilts along the tangents of frame_about.
struct Evidence {
  Eigen::Matrix3f hessian = Eigen::Matrix3f::Zero();
  Vec3 pull = Vec3::Zero();
};

/// Asks that `slope` times a vertex's move, plus `margin_slope` times the change of the masks' margin, be `target`.
struct Anchor {
  int vertex = 0;
  float target = 0, weight = 0;
  float slope = 1, margin_slope = 0;
};

struct Stiffness {
  float bending = 0;     ///< The weight of squared angles between neighbouring faces.
  float crease_rad = 1;  ///< Angles beyond this count less and less, so that sharp edges stay sharp.
  float damping = 0;     ///< The weight of squared moves, for each unit of area.
  float margin = 1e9f;   ///< The weight of the margin's squared change.
};

/// Moves each vertex of a closed mesh along one direction, by sparse least squares.
class SurfaceFit {
 public:
  /// The mesh must outlive this, and keep its faces.
  explicit SurfaceFit(Mesh& mesh);

  /// Near the vertices' normals, but smoother, so that neighbours do not cross as they move.
  const std::vector<Vec3>& directions() const { return directions_; }

  /// Finds the moves, starting from those of the last call.
  void solve(std::span<const Evidence> evidence, std::span<const Anchor> anchors, const Stiffness& stiffness);

  float move(int vertex) const { return moves_[vertex]; }
  float margin_change() const { return moves_[moves_.size() - 1]; }
  Vec3 change(int face) const;  ///< As in Evidence.

  /// Makes the moves, none longer than `limit`, and starts afresh from there.
  void apply(float limit);

 private:
  struct Hinge {
    Eigen::Vector4i vertices;  ///< The edge's ends, then the far corner of each face.
  };

  void start();
  Eigen::Matrix3f change_by_moves(const Vec3i& face) const;
  void add_bending(const Hinge& hinge, const Stiffness& stiffness, Eigen::VectorXf& pull);

  Mesh* mesh_;
  Adjacency adjacency_;
  std::vector<Hinge> hinges_;
  std::vector<Vec3> directions_;
  Eigen::SparseMatrix<float, Eigen::RowMajor> matrix_;
  Eigen::VectorXf moves_;  ///< The last is the margin's.
};

}  // namespace vrecon::specular
