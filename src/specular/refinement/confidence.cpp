#include "specular/refinement/confidence.hpp"

#include <numeric>

#include "geometry/shortest_paths.hpp"
#include "specular/refinement/surface_fit.hpp"

namespace vrecon::specular {
namespace {

/// Returns the error that the normal at a vertex may have, in radians.
float tilt_uncertainty(const FaceVote& vote) {
  constexpr float kUnconfirmedRad = 0.7f;  // The error where no photo agrees, or no photo could tell.
  const float of_plainness = 1 / std::sqrt(std::max(vote.tilt_information, 1 / square(kUnconfirmedRad)));
  return std::max(of_plainness, kUnconfirmedRad * square(1 - vote.unanimity()));
}

/// Returns the uncertainty of each vertex's depth, in scene units, that its own reflections leave.
std::vector<float> uncertainty_from_curvature(const Mesh& mesh, const Adjacency& adjacency,
                                              std::span<const Vec3> normals, std::span<const FaceVote> votes) {
  // A wrong depth shows as an error of the normal, which must be this many times its uncertainty to be noticed.
  constexpr float kNoticeable = 3;
  constexpr int kErosions = 3;  // The whole neighbourhood must be curved, and not one noisy vertex.
  std::vector<float> uncertainty(normals.size());
  parallel_for(std::ssize(uncertainty), [&](std::int64_t v) {
    float curvature = 0;
    for (const int other : adjacency.of(v)) {
      const float length = (mesh.vertices[other] - mesh.vertices[v]).norm();
      curvature = std::max(curvature, (normals[other] - normals[v]).norm() / length);
    }
    uncertainty[v] = kNoticeable * tilt_uncertainty(votes[v]) / (curvature + 1e-9f);
  });
  for (int pass = 0; pass < kErosions; ++pass) {
    const std::vector<float> previous = uncertainty;
    parallel_for(std::ssize(uncertainty), [&](std::int64_t v) {
      for (const int other : adjacency.of(v)) uncertainty[v] = std::max(uncertainty[v], previous[other]);
    });
  }
  return uncertainty;
}

/// Lowers each vertex's uncertainty to that of its best path from any other.
void spread_uncertainty(const Mesh& mesh, const Adjacency& adjacency, std::span<const Vec3> normals,
                        std::span<const FaceVote> votes, std::vector<float>& uncertainty) {
  constexpr float kCornerError = 6;  // The error of the tilt for each square radian of an inside corner.
  const auto added_along_edge = [&](int from, int to) {
    const Vec3 edge = mesh.vertices[to] - mesh.vertices[from];
    const Vec3 turn = normals[to] - normals[from];
    const float corner = turn.dot(edge) < 0 ? turn.squaredNorm() : 0;
    return (tilt_uncertainty(votes[to]) + kCornerError * corner) * edge.norm();
  };
  std::vector<int> all(uncertainty.size());
  std::iota(all.begin(), all.end(), 0);
  spread_distances(adjacency, all, uncertainty, added_along_edge, [](int) {});
}

}  // namespace

std::vector<FaceVote> vertex_votes(const Mesh& mesh, std::span<const FaceVote> votes) {
  std::vector<float> counts(mesh.vertices.size());
  for (const Vec3i& face : mesh.faces) {
    for (const int v : face) ++counts[v];
  }
  std::vector<FaceVote> means(mesh.vertices.size());
  for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
    for (const int v : mesh.faces[f]) {
      means[v].support += votes[f].support / counts[v];
      means[v].tilt_information += votes[f].tilt_information / counts[v];
      means[v].voters += votes[f].voters / counts[v];
    }
  }
  return means;
}

std::vector<float> estimate_confidence(const Model& model, const Mesh& mesh, std::span<const FaceVote> votes,
                                       float edge_length) {
  constexpr float kFullSupport = 4;  // The normal is certain where this many more views agree than disagree.
  constexpr float kHalfConfidenceUncertainty = 2;
  const Adjacency adjacency(mesh);
  const std::vector<FaceVote> of_vertices = vertex_votes(mesh, votes);
  const std::vector<Vec3> normals = vertex_normals(mesh);
  std::vector<float> uncertainty = uncertainty_from_curvature(mesh, adjacency, normals, of_vertices);
  for (const VertexConstraint& contour :
       contour_constraints(model.views, model.environment.table, mesh, normals, edge_length, /*max_noise=*/1)) {
    uncertainty[contour.vertex] = std::min(uncertainty[contour.vertex], std::abs(contour.target));
  }
  spread_uncertainty(mesh, adjacency, normals, of_vertices, uncertainty);

  std::vector<float> confidence(mesh.vertices.size());
  for (std::size_t v = 0; v < confidence.size(); ++v) {
    const float determined = 1 / (1 + square(square(uncertainty[v] / kHalfConfidenceUncertainty)));
    confidence[v] = clamp(of_vertices[v].support / kFullSupport, 0, 1) * determined;
  }
  return confidence;
}

}  // namespace vrecon::specular
