#include "color/painter.hpp"

#include <vrecon/core/parallel.hpp>

#include "core/launch.hpp"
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
      vertex_samples_(mesh_.vertices.size() * photos.size()) {
  for (BakingPhoto& photo : photos)
    photos_.push_back({photo.viewpoint, std::move(photo.image), std::vector<Vec2>(mesh_.vertices.size()), photo.gain});
  parallel_for(std::ssize(mesh_.vertices), [&](std::int64_t v) {
    for (std::size_t p = 0; p < photos.size(); ++p) {
      const ColorSample& sample = photos[p].samples[v];
      vertex_samples_[v * photos.size() + p] = sample.weight * sample.sharp.homogeneous();
      photos_[p].shifts_m[v] = sample.shift_m;
    }
  });
}

float Painter::photo_weight(int v) const {
  float sum = 0;
  for (std::size_t p = 0; p < photos_.size(); ++p) sum += vertex_samples_[v * photos_.size() + p].w();
  return sum;
}

Painter::Paint Painter::paint(int v, const Vec3& point_m) const {
  Paint result;
  detail::with_best_instructions([&] { result = blend_at(v, point_m); });
  return result;
}

Painter::Paint Painter::blend_at(int v, const Vec3& point_m) const {
  v = walk_toward(mesh_, adjacency_, v, point_m);

  // Average the colours, and each photo's samples, over the nearest vertex and its neighbours.
  const float radius2 = radius2_ + (mesh_.vertices[v] - point_m).squaredNorm();
  Vec4 base = Vec4::Zero();
  std::array<Vec4, kMaxCameras> sampled;
  sampled.fill(Vec4::Zero());
  const auto add = [&](int n) {
    const float nearness = 1 - (mesh_.vertices[n] - point_m).squaredNorm() / radius2;
    if (nearness <= 0) return;
    const float weight = nearness * square(nearness);
    base += weight * to_vec(mesh_.colors[n]).homogeneous();
    for (std::size_t p = 0; p < photos_.size(); ++p) sampled[p] += weight * vertex_samples_[n * photos_.size() + p];
  };
  add(v);
  for (const int n : adjacency_.of(v)) add(n);

  Vec4 detail(0, 0, 0, 1e-9f);
  for (std::size_t p = 0; p < photos_.size(); ++p) {
    if (sampled[p].w() == 0) continue;
    const Viewpoint& viewpoint = photos_[p].viewpoint;
    const Vec3 at = viewpoint.project(point_m - viewpoint.rotation.topRows<2>().transpose() * photos_[p].shifts_m[v]);
    if (at.z() == 0) continue;
    const Vec3 pixel = photos_[p].gain.cwiseProduct(bilinear(photos_[p].image->view(), at.x(), at.y()));
    detail += sampled[p].w() * (pixel - sampled[p].hnormalized()).homogeneous();
  }
  const float confidence = clamp(detail.w() / (kConfidentWeight * base.w()), 0, 1);
  return {base.hnormalized() + confidence * detail.hnormalized(), confidence};
}

}  // namespace vrecon
