#include "take/tracked_mesh.hpp"

#include <numeric>
#include <vrecon/core/parallel.hpp>
#include <vrecon/geometry/heads.hpp>

#include "color/texels.hpp"
#include "geometry/triangle_tree.hpp"

namespace vrecon {
namespace {

/// Surface that turns further than this from its match (70 degrees) shows something else.
constexpr float kMinMatchCosine = 0.35f;

/// No vertex is displaced further than this from where the motion takes it.
constexpr float kMaxDisplacementM = 0.02f;

}  // namespace

TrackedMesh::TrackedMesh(const TrackingTarget& keyframe, int faces, const TakeOptions& options,
                         const TrackedMesh* before)
    : motion_(keyframe, options.tracking, before != nullptr ? &before->motion_ : nullptr) {
  Simplified simplified = simplify(keyframe.mesh(), faces, head_weights(keyframe.mesh(), options.heads));
  mesh_ = std::move(simplified.mesh);
  mesh_.colors.clear();
  matches_ = std::move(simplified.sources);
  for (std::size_t v = 0; v < mesh_.vertices.size(); ++v) {
    const Vec3& point_m = mesh_.vertices[v];
    const int match = matches_[v] = keyframe.walk(matches_[v], point_m);
    vertices_.push_back({.rest_m = point_m,
                         .binding = motion_.graph().bind(match, point_m),
                         .keyframe_confidence = keyframe.confidence(match)});
  }
  const std::vector<Vec3> normals = vertex_normals(mesh_);
  for (std::size_t v = 0; v < normals.size(); ++v) vertices_[v].normal = normals[v];
  fit_vertices(keyframe);
  max_misfit_m2_ = misfit_m2(keyframe) + options.tracking.misfit_width_m * std::sqrt(float(area_m2(mesh_)));
  heads_ = faces_of_each_head(mesh_, options.heads);
  max_head_distortion_m2_ = head_distortion_m2(keyframe) + options.tracking.most_head_distortion_m2;
}

bool TrackedMesh::follow(const TrackingTarget& target) {
  motion_.follow(target);
  parallel_for(std::ssize(vertices_), [&](std::int64_t v) {
    const Vertex& vertex = vertices_[v];
    const Warp warp = motion_.graph().warp(vertex.binding);
    mesh_.vertices[v] = warp_point(warp, vertex.rest_m + vertex.displacement_m * vertex.normal);
    matches_[v] = target.walk(target.find(mesh_.vertices[v], warp.leftCols<3>() * vertex.normal), mesh_.vertices[v]);
  });
  fit_vertices(target);
  return head_distortion_m2(target) < max_head_distortion_m2_ && misfit_m2(target) < max_misfit_m2_;
}

float TrackedMesh::head_distortion_m2(const TrackingTarget& target) const {
  constexpr float kMeasuredToleranceM = 0.004f, kInferredToleranceM = 0.012f;
  float worst_m2 = 0;
  for (const std::vector<int>& head : heads_) {
    float pressed_m2 = 0;
    for (const int f : head) {
      const int v = mesh_.faces[f][0], match = matches_[v];
      const float depth_m = target.height_m(match, mesh_.vertices[v]) - vertices_[v].displacement_m;
      const float confidence = std::min(vertices_[v].keyframe_confidence, target.confidence(match));
      if (depth_m > std::lerp(kInferredToleranceM, kMeasuredToleranceM, confidence))
        pressed_m2 += mesh_.area_vector(mesh_.faces[f]).norm();
    }
    worst_m2 = std::max(worst_m2, pressed_m2);
  }
  return worst_m2;
}

std::vector<float> TrackedMesh::find_corrections(const TrackingTarget& target, std::span<const Vec3> directions) const {
  // Each face is measured at three points, one toward each corner, which integrates a quadratic exactly.
  constexpr float kOwnShare = 2 / 3.0f, kOtherShare = 1 / 6.0f;
  std::vector<std::array<Vec2, 3>> measured(mesh_.faces.size());  // Each is a weighted gap, and its weight.
  parallel_for(std::ssize(mesh_.faces), [&](std::int64_t f) {
    const Vec3i& face = mesh_.faces[f];
    const float area_m2 = mesh_.area_vector(face).norm();
    for (int k = 0; k < 3; ++k) {
      const Vec3 barycentric = Vec3::Constant(kOtherShare) + (kOwnShare - kOtherShare) * Vec3::Unit(k);
      const Vec3 point_m = interpolate(mesh_.vertices, face, barycentric);
      const int match = target.walk(matches_[face[k]], point_m);
      const float cosine = target.normal(match).dot(directions[face[k]]);
      const bool is_near = (target.mesh().vertices[match] - point_m).norm() < kMaxDisplacementM;
      const float weight = is_near && cosine > kMinMatchCosine ? area_m2 : 0;
      measured[f][k] = weight * Vec2(-target.height_m(match, point_m) * cosine, 1);
    }
  });
  std::vector<Vec2> sums(vertices_.size(), Vec2(0, 1e-12f));
  for (std::size_t f = 0; f < mesh_.faces.size(); ++f) {
    const Vec2 all = measured[f][0] + measured[f][1] + measured[f][2];
    for (int k = 0; k < 3; ++k)
      sums[mesh_.faces[f][k]] += kOtherShare * all + (kOwnShare - kOtherShare) * measured[f][k];
  }
  std::vector<float> corrections_m(sums.size());
  std::ranges::transform(sums, corrections_m.begin(), [](const Vec2& sum) { return sum.x() / sum.y(); });
  return corrections_m;
}

void TrackedMesh::fit_vertices(const TrackingTarget& target) {
  constexpr int kPasses = 3;
  constexpr float kInferredWeight = 0.1f;  // Inferred surface counts for this share of measured surface.
  constexpr float kForgetting = 0.2f;      // A measured displacement is then about the mean of three frames.
  constexpr float kMeasuredNoiseM = 0.003f, kInferredNoiseM = 0.01f;
  const std::vector<Vec3> start_m = mesh_.vertices;
  std::vector<Vec3> directions(vertices_.size());
  for (std::size_t v = 0; v < vertices_.size(); ++v)
    directions[v] = motion_.graph().warp(vertices_[v].binding).leftCols<3>() * vertices_[v].normal;

  // These passes find where this frame alone would put the vertices.
  std::vector<float> changes_m(vertices_.size());
  for (int pass = 0; pass < kPasses; ++pass) {
    const std::vector<float> corrections_m = find_corrections(target, directions);
    for (std::size_t v = 0; v < vertices_.size(); ++v) {
      const float so_far_m = vertices_[v].displacement_m;
      changes_m[v] =
          clamp(changes_m[v] + corrections_m[v], -kMaxDisplacementM - so_far_m, kMaxDisplacementM - so_far_m);
      mesh_.vertices[v] = start_m[v] + changes_m[v] * directions[v];
    }
  }

  for (std::size_t v = 0; v < vertices_.size(); ++v) {
    matches_[v] = target.walk(matches_[v], mesh_.vertices[v]);
    const float confidence = mesh_.confidence[v] = target.confidence(matches_[v]);
    const float noise_m = std::lerp(kInferredNoiseM, kMeasuredNoiseM, confidence);
    const float gain = vertices_[v].mean.gain(std::lerp(kInferredWeight, 1.0f, confidence), kForgetting,
                                              square(changes_m[v] / noise_m));
    vertices_[v].displacement_m += gain * changes_m[v];
    mesh_.vertices[v] = start_m[v] + gain * changes_m[v] * directions[v];
  }
}

float TrackedMesh::misfit_m2(const TrackingTarget& target) const {
  // Inferred surface changes from frame to frame by itself, so it may be further off.
  constexpr float kMeasuredToleranceM = 0.006f, kInferredToleranceM = 0.025f;
  const auto tolerance_m = [&](int v) {
    return std::lerp(kInferredToleranceM, kMeasuredToleranceM, target.confidence(v));
  };

  // The mesh must cover the target.
  const TriangleTree tree(mesh_);
  std::vector<std::uint8_t> uncovered(target.probes().size());
  parallel_for(std::ssize(uncovered), [&](std::int64_t p) {
    const int v = target.probes()[p];
    uncovered[p] = std::uint8_t(tree.closest(target.mesh().vertices[v], tolerance_m(v)).face < 0);
  });
  const float uncovered_m2 = target.area_per_probe_m2() * float(std::ranges::count(uncovered, 1));

  // Nor may it stand out of the target, as a web does when two parts separate, or be folded over on it. Where parts
  // meet, it may sink in unseen.
  std::vector<float> wrong_m2(mesh_.faces.size());
  parallel_for(std::ssize(wrong_m2), [&](std::int64_t f) {
    const Vec3i& face = mesh_.faces[f];
    const Vec3 center_m = interpolate(mesh_.vertices, face, Vec3::Constant(1 / 3.0f));
    const int v = target.walk(matches_[face[0]], center_m);
    const Vec3 offset_m = center_m - target.mesh().vertices[v];
    const float height_m = target.height_m(v, center_m);
    const bool stands_out =
        height_m > tolerance_m(v) || (height_m > 0 && offset_m.norm() > kMaxDisplacementM + tolerance_m(v));
    const Vec3 area_m2 = mesh_.area_vector(face);
    const bool is_folded = offset_m.norm() < kMeasuredToleranceM && area_m2.dot(target.normal(v)) < 0;
    if (stands_out || is_folded) wrong_m2[f] = area_m2.norm();
  });
  return std::accumulate(wrong_m2.begin(), wrong_m2.end(), uncovered_m2);
}

}  // namespace vrecon
