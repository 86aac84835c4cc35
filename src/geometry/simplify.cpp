#include <meshoptimizer.h>

#include <set>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/geometry/simplify.hpp>

#include "geometry/face_weights.hpp"
#include "geometry/half_edges.hpp"
#include "geometry/vertex_walk.hpp"

namespace vrecon {
namespace {

/// A vertex's attributes: its red, green and blue, and its confidence.
using Vec4 = Eigen::Vector4f;

/// Added to lengths and areas before dividing by them, since they may be 0.
constexpr float kTiny = 1e-30f;

/// A face is sampled this many times as densely, along each side, as the original's vertices lie.
constexpr float kSamplesPerSpacing = 1.5f;

/// Samples the original mesh's attributes all over a simplified face. Returns a mean for each corner, in which a sample
/// counts by its barycentric weight for that corner. `spacing` is the usual distance between the original's vertices.
std::array<Vec4, 3> sample_face(const Simplified& result, const Vec3i& face, const Mesh& original,
                                const Adjacency& adjacency, float spacing) {
  Eigen::Matrix3f corners;
  corners << result.mesh.vertices[face[0]], result.mesh.vertices[face[1]], result.mesh.vertices[face[2]];
  const int steps = 2 + int(kSamplesPerSpacing * std::sqrt(result.mesh.area_vector(face).norm()) / spacing);
  std::array<Vec4, 3> means = {Vec4::Zero(), Vec4::Zero(), Vec4::Zero()};
  for (int i = 0; i < steps * steps; ++i) {
    // The samples are the centroids of steps x steps small triangles. They are laid out on a square, and those beyond
    // its diagonal are folded back into the face.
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

/// Gives each simplified vertex the mean colour and confidence of the original surface around it.
void average_attributes(const Mesh& original, Simplified& result) {
  Mesh& mesh = result.mesh;
  const Adjacency adjacency(original);
  const float spacing = std::sqrt(float(area_m2(original)) / float(original.vertices.size())) + kTiny;
  std::vector<std::array<Vec4, 3>> means(mesh.faces.size());
  parallel_for(std::ssize(means),
               [&](std::int64_t f) { means[f] = sample_face(result, mesh.faces[f], original, adjacency, spacing); });
  std::vector<float> areas(mesh.vertices.size());
  std::vector<Vec4> sums(mesh.vertices.size(), Vec4::Zero());
  for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
    const float area = mesh.area_vector(mesh.faces[f]).norm() + kTiny;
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

/// The volume of each connected part of a mesh, which is negative if its faces point inward, and whether the part is
/// closed. Both are indexed by the part's root vertex.
struct PartVolumes {
  DisjointSets parts;
  std::vector<double> volumes_m3;
  std::vector<bool> closed;

  explicit PartVolumes(const Mesh& mesh)
      : parts(connected_parts(mesh)), volumes_m3(mesh.vertices.size()), closed(mesh.vertices.size(), true) {
    const HalfEdges edges(mesh);
    for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
      const int part = parts.find(mesh.faces[f][0]);
      Eigen::Matrix3d corners;
      for (int k = 0; k < 3; ++k) {
        corners.col(k) = mesh.vertices[mesh.faces[f][k]].cast<double>() - mesh.vertices[part].cast<double>();
        if (edges.twins[3 * f + k] < 0) closed[part] = false;
      }
      volumes_m3[part] += corners.determinant() / 6;
    }
  }
};

/// Collapsing edges can push the two sides of a thin part through each other. This turns such parts outward again, and
/// drops those that have become flat. The wall of a cavity rightly faces inward, and stays as it is.
void turn_parts_outward(const Mesh& original, Simplified& result) {
  // Below this share of the mesh's size cubed, rounding the vertices to floats can change the sign of a volume.
  constexpr double kFlatShare = 1e-11;
  Mesh& mesh = result.mesh;
  const double flat_volume = kFlatShare * std::pow(bounds(original).diagonal().norm(), 3);
  PartVolumes after(mesh);
  const auto is_suspect = [&](const Vec3i& face) {
    const int part = after.parts.find(face[0]);
    return after.closed[part] && after.volumes_m3[part] < flat_volume;
  };
  if (std::ranges::none_of(mesh.faces, is_suspect)) return;

  PartVolumes before(original);
  std::vector<Vec3i> faces;
  for (Vec3i face : mesh.faces) {
    const int source_part = before.parts.find(result.sources[face[0]]);
    const bool was_cavity = before.closed[source_part] && before.volumes_m3[source_part] < 0;
    if (is_suspect(face) && !was_cavity) {
      if (after.volumes_m3[after.parts.find(face[0])] > -flat_volume) continue;
      std::swap(face[1], face[2]);
    }
    faces.push_back(face);
  }
  mesh.faces = std::move(faces);
  std::vector<int> sources = make_manifold(mesh);  // Drops the vertices of the flat parts.
  for (int& source : sources) source = result.sources[source];
  result.sources = std::move(sources);
}

/// Collapses edges until at most `count` of the faces are left, if it can. Vertices whose entry in `locks` is 1 stay as
/// they are, and unused ones stay in the list.
void collapse_edges(std::vector<Vec3>& vertices, std::vector<Vec3i>& faces, std::int64_t count,
                    const std::uint8_t* locks = nullptr) {
  constexpr float kAnyError = 1;  // The error is relative to the mesh's size, so only the face count limits it.
  if (std::ssize(faces) <= count) return;
  const std::size_t index_count = meshopt_simplifyWithUpdate(
      reinterpret_cast<unsigned*>(faces[0].data()), 3 * faces.size(), vertices[0].data(), vertices.size(), sizeof(Vec3),
      /*vertex_attributes=*/nullptr, /*vertex_attributes_stride=*/0, /*attribute_weights=*/nullptr,
      /*attribute_count=*/0, locks, /*target_index_count=*/3 * count, kAnyError, meshopt_SimplifySparse,
      /*result_error=*/nullptr);
  faces.resize(index_count / 3);
}

/// Simplifies the regions of equal weight to their shares of `count` faces, the heaviest first, and each within a fixed
/// outline.
void collapse_by_weight(Mesh& mesh, int count, std::span<const float> weights) {
  constexpr int kLeastRegionFaces = 600;  // With fewer, most would lie on the outline, so the region joins the next.
  std::set<float, std::greater<>> levels(weights.begin(), weights.end());
  levels.erase(std::prev(levels.end()));
  std::vector<Vec3i> done, lighter;
  float done_level = std::numeric_limits<float>::infinity();
  for (const float level : levels) {
    std::vector<Vec3i> region, rest;
    std::vector<std::uint8_t> locks(mesh.vertices.size(), 0);
    double region_weight = 0, rest_weight = kTiny;
    for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
      const Vec3i& face = mesh.faces[f];
      if (weights[f] < done_level) {
        (weights[f] >= level ? region : rest).push_back(face);
        (weights[f] >= level ? region_weight : rest_weight) += weights[f] * mesh.area_vector(face).norm();
      }
      if (weights[f] >= level && weights[f] < done_level) continue;
      for (const int v : face) locks[v] = 1;
    }
    const int left = count - int(done.size()), share = int(left * region_weight / (region_weight + rest_weight));
    if (share < kLeastRegionFaces) continue;
    // A region also gets the faces that the remaining regions cannot use.
    collapse_edges(mesh.vertices, region, std::max<std::int64_t>(share, left - std::ssize(rest)), locks.data());
    done.insert(done.end(), region.begin(), region.end());
    done_level = level;
    lighter = std::move(rest);
  }
  if (done.empty()) return;
  std::vector<std::uint8_t> locks(mesh.vertices.size(), 1);
  for (const Vec3i& face : lighter) {
    for (const int v : face) locks[v] = 0;
  }
  mesh.faces = std::move(lighter);
  mesh.faces.insert(mesh.faces.end(), done.begin(), done.end());
  collapse_edges(mesh.vertices, mesh.faces, count, locks.data());
}

}  // namespace

void check_face_count(int faces) {
  if (faces < kLeastFaces) throw Error("the number of faces is {}; expected at least {}", faces, kLeastFaces);
}

Simplified simplify(const Mesh& mesh, int faces, std::span<const float> weights) {
  check_face_count(faces);
  const std::vector<float> rounded_weights = round_face_weights(mesh, weights);
  if (std::ssize(mesh.faces) <= faces) {
    Simplified same{mesh, std::vector<int>(mesh.vertices.size())};
    std::iota(same.sources.begin(), same.sources.end(), 0);
    return same;
  }
  Simplified result{.mesh = {.vertices = mesh.vertices, .faces = mesh.faces}};
  Mesh& fewer = result.mesh;
  collapse_by_weight(fewer, faces, rounded_weights);
  collapse_edges(fewer.vertices, fewer.faces, faces);
  result.sources = make_manifold(fewer);
  turn_parts_outward(mesh, result);
  if (fewer.faces.empty() || std::ssize(fewer.faces) > faces) {
    throw FrameError("this surface has too many parts or holes to be made of {} faces; it came to {}", faces,
                     fewer.faces.size());
  }
  average_attributes(mesh, result);
  return result;
}

}  // namespace vrecon
