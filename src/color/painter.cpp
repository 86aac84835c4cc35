#include <vrecon/color/painter.hpp>

#include <vrecon/core/parallel.hpp>

#include "geometry/vertex_walk.hpp"

namespace vrecon {
namespace {

/// The detail counts fully from this weight on. It is that of one photo which sees the surface 33 degrees from its
/// normal.
constexpr float kConfidentWeight = 0.7f;

/// Vertices are averaged within a radius whose square is this many times the area per vertex. Raising it blurs them.
constexpr float kRadius2InVertexAreas = 1.6f;

}  // namespace

Painter::Painter(Mesh mesh, std::vector<BakingPhoto> photos)
    : mesh_(std::move(mesh)),
      adjacency_(mesh_),
      radius2_(kRadius2InVertexAreas * float(area_m2(mesh_)) / float(mesh_.vertices.size())),
      sums_per_vertex_(1 + photos.size()),
      vertex_sums_(mesh_.vertices.size() * sums_per_vertex_) {
  for (BakingPhoto& photo : photos)
    photos_.push_back({photo.viewpoint, std::move(photo.image), std::vector<Vec3>(mesh_.vertices.size()), photo.gain});
  parallel_for(std::ssize(mesh_.vertices), [&](std::int64_t v) {
    vertex_sums_[v * sums_per_vertex_] = to_vec(mesh_.colors[v]).homogeneous();
    for (std::size_t p = 0; p < photos.size(); ++p) {
      const ColorSample& sample = photos[p].samples[v];
      vertex_sums_[v * sums_per_vertex_ + 1 + p] = sample.weight * sample.sharp.homogeneous();
      photos_[p].shifts_m[v] = photos_[p].viewpoint.rotation.topRows<2>().transpose() * sample.shift_m;
    }
  });
}

float Painter::photo_weight(int v) const {
  float sum = 0;
  for (std::size_t p = 0; p < photos_.size(); ++p) sum += vertex_sums_[v * sums_per_vertex_ + 1 + p].w();
  return sum;
}

void Painter::gather(int v, const Vec3& point_m, Surroundings& around) const {
  v = walk_toward(mesh_, adjacency_, v, point_m);

  // The colours, and each photo's samples, are averaged over the nearest vertex and its neighbours.
  constexpr std::size_t kMostVertices = 16;
  struct Neighbour {
    float weight;
    const Vec4* sums;
  };
  std::array<Neighbour, kMostVertices> neighbours;
  std::size_t count = 0;
  const float per_radius2 = 1 / (radius2_ + (mesh_.vertices[v] - point_m).squaredNorm());
  const auto add = [&](int n) {
    const float nearness = clamp(1 - (mesh_.vertices[n] - point_m).squaredNorm() * per_radius2, 0, 1);
    if (count < kMostVertices) neighbours[count++] = {nearness * square(nearness), &vertex_sums_[n * sums_per_vertex_]};
  };
  add(v);
  for (const int n : adjacency_.of(v)) add(n);

  around.point_m = point_m;
  around.vertex = v;
  for (std::size_t index = 0; index < sums_per_vertex_; ++index) {
    Vec4 sum = Vec4::Zero();
    for (const auto& [weight, sums] : std::span(neighbours).first(count)) sum += weight * sums[index];
    around.sums[index] = sum;
  }
}

// This runs for every texel, and is quicker with the reads of the photos inlined.
[[gnu::flatten]] Painter::Paint Painter::paint(const Surroundings& around, const Vec3& point_m) const {
  const Vec4& base = around.sums[0];
  Vec3 detail = Vec3::Zero();
  float detail_weight = 1e-9f;
  for (std::size_t p = 0; p < photos_.size(); ++p) {
    const Vec4& sampled = around.sums[1 + p];
    if (sampled.w() == 0) continue;
    const Photo& photo = photos_[p];
    const Vec3 at = photo.viewpoint.project(point_m - photo.shifts_m[around.vertex]);
    if (at.z() == 0) continue;
    detail += sampled.w() * photo.gain.cwiseProduct(bilinear(photo.image->view(), at.x(), at.y())) - sampled.head<3>();
    detail_weight += sampled.w();
  }
  const float confidence = clamp(detail_weight / (kConfidentWeight * base.w()), 0, 1);
  return {base.head<3>() * (1 / base.w()) + detail * (confidence / detail_weight), confidence};
}

}  // namespace vrecon
