#include <meshoptimizer.h>

#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/surface/simplify.hpp>

#include "surface/half_edges.hpp"
#include "surface/vertex_walk.hpp"

namespace vrecon {
namespace {

using Vec4 = Eigen::Vector4f;  // A colour, and the confidence.

/// For each corner of a face, the mean over the face of the original's attributes, weighted by nearness to the corner.
std::array<Vec4, 3> sample_face(const Simplified& result, const Vec3i& face, const Mesh& original,
                                const Adjacency& adjacency, float spacing) {
  Eigen::Matrix3f corners;
  corners << result.mesh.vertices[face[0]], result.mesh.vertices[face[1]], result.mesh.vertices[face[2]];
  const int steps = 2 + int(1.5f * std::sqrt(result.mesh.area_vector(face).norm()) / spacing);
  std::array<Vec4, 3> means = {Vec4::Zero(), Vec4::Zero(), Vec4::Zero()};
  for (int i = 0; i < steps * steps; ++i) {
    // The middles of the small triangles that the face divides into.
    const int a = i / steps, b = i % steps;
    Vec2 place = (Vec2(float(a), float(b)).array() + 1 / 3.0f) / float(steps);
    if (a + b >= steps) place = 1 - place.array();
    const Vec3 weights(1 - place.sum(), place.x(), place.y());
    int nearest = 0;
    weights.maxCoeff(&nearest);
    const int v = walk_toward(original, adjacency, result.sources[face[nearest]], corners * weights);
    Vec4 value;
    value << (original.colors.empty() ? Vec3::Zero() : to_vec(original.colors[v])),
        original.confidence.empty() ? 0 : original.confidence[v];
    for (int k = 0; k < 3; ++k) means[k] += 3 * weights[k] / float(steps * steps) * value;
  }
  return means;
}

void average_attributes(const Mesh& original, Simplified& result) {
  Mesh& mesh = result.mesh;
  const Adjacency adjacency(original);
  const float spacing = std::sqrt(float(area_m2(original)) / float(original.vertices.size())) + 1e-30f;
  std::vector<std::array<Vec4, 3>> means(mesh.faces.size());
  parallel_for(std::ssize(means),
               [&](std::int64_t f) { means[f] = sample_face(result, mesh.faces[f], original, adjacency, spacing); });
  std::vector<float> areas(mesh.vertices.size());
  std::vector<Vec4> sums(mesh.vertices.size(), Vec4::Zero());
  for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
    const float area = mesh.area_vector(mesh.faces[f]).norm() + 1e-30f;
    for (int k = 0; k < 3; ++k) {
      sums[mesh.faces[f][k]] += area * means[f][k];
      areas[mesh.faces[f][k]] += area;
    }
  }
  for (std::size_t v = 0; v < sums.size(); ++v) {
    if (!original.colors.empty()) mesh.colors.push_back(to_rgb(sums[v].head<3>() / areas[v]));
    if (!original.confidence.empty()) mesh.confidence.push_back(clamp(sums[v].w() / areas[v], 0, 1));
  }
}

}  // namespace

void check_face_count(int faces) {
  if (faces < kLeastFaces) throw Error("the number of faces is {}; expected at least {}", faces, kLeastFaces);
}

Simplified simplify(const Mesh& mesh, int faces) {
  check_face_count(faces);
  if (std::ssize(mesh.faces) <= faces) {
    Simplified same{mesh, std::vector<int>(mesh.vertices.size())};
    std::iota(same.sources.begin(), same.sources.end(), 0);
    return same;
  }
  Simplified result{{mesh.vertices, mesh.faces}};
  Mesh& fewer = result.mesh;
  constexpr float kAnyError = 1;
  const std::size_t corners =
      meshopt_simplifyWithUpdate(reinterpret_cast<unsigned*>(fewer.faces[0].data()), 3 * fewer.faces.size(),
                                 fewer.vertices[0].data(), fewer.vertices.size(), sizeof(Vec3), nullptr, 0, nullptr, 0,
                                 nullptr, std::size_t{3} * faces, kAnyError, 0, nullptr);
  fewer.faces.resize(corners / 3);
  result.sources = make_manifold(fewer);
  if (fewer.faces.empty() || std::ssize(fewer.faces) > faces) {
    throw FrameError("this surface has too many parts or holes to be made of {} faces; it came to {}", faces,
                     fewer.faces.size());
  }
  average_attributes(mesh, result);
  return result;
}

}  // namespace vrecon
