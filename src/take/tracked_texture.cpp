#include "take/tracked_texture.hpp"

#include <vrecon/core/parallel.hpp>

#include "geometry/triangle_tree.hpp"

namespace vrecon {
namespace {

/// Returns the barycentric coordinates of a point on a face.
Vec3 barycentric_of(const Mesh& mesh, const Vec3i& face, const Vec3& point_m) {
  Vec3 areas;
  for (int k = 0; k < 3; ++k)
    areas[k] = (mesh.vertices[face[(k + 1) % 3]] - point_m).cross(mesh.vertices[face[(k + 2) % 3]] - point_m).norm();
  areas.array() += 1e-20f;
  return areas / areas.sum();
}

}  // namespace

TrackedTexture::TrackedTexture(const TrackedMesh& mesh, const TrackingTarget& keyframe, int side_px) {
  const std::vector<Chart> charts = unwrap(mesh.mesh(), side_px, texture_);
  texture_.image = {side_px, side_px};
  memories_.resize(texture_.image.pixels.size());
  for (const Chart& chart : charts) std::ranges::copy(list_texels(chart, texture_), std::back_inserter(texels_));
  paint(mesh, keyframe);

  // The gaps between the charts stay as they are in the keyframe, and so cost nothing in the video.
  Image<std::uint8_t> painted(side_px, side_px);
  for (const Texel& texel : texels_) painted.pixels[texel.pixel] = 1;
  fill_gaps(std::move(painted), texture_.image);
}

void TrackedTexture::inherit(const Mesh& own_mesh, const TrackedTexture& earlier, const Mesh& earlier_mesh) {
  constexpr float kWellSeenWeight = 0.3f;
  constexpr float kReachM = 0.008f;        // Further apart, the two meshes do not show the same surface.
  constexpr float kInheritedShare = 0.5f;  // The earlier mesh has just failed to fit, so its memory counts for less.
  const TriangleTree tree(earlier_mesh);
  const int side_px = earlier.texture_.image.width;
  parallel_for(std::ssize(texels_), [&](std::int64_t t) {
    const Texel& texel = texels_[t];
    Memory& memory = memories_[texel.pixel];
    if (memory.mean.weight > kWellSeenWeight) return;
    const Vec3i& face = own_mesh.faces[texel.face];
    const TriangleTree::Closest closest =
        tree.closest(interpolate(own_mesh.vertices, face, texel.barycentric), kReachM);
    if (closest.face < 0) return;
    const Vec3i& earlier_face = earlier_mesh.faces[closest.face];
    if (earlier_mesh.area_vector(earlier_face).dot(own_mesh.area_vector(face)) <= 0) return;

    const Vec3 barycentric = barycentric_of(earlier_mesh, earlier_face, closest.point_m);
    Vec2 at_px = Vec2::Zero();
    for (int k = 0; k < 3; ++k)
      at_px += float(side_px) * barycentric[k] * earlier.texture_.uvs[earlier.texture_.faces[closest.face][k]];
    const Memory& remembered = earlier.memories_[int(at_px.y()) * side_px + int(at_px.x())];

    // The memory fades out toward well-seen surface, so that no seam shows.
    const float weight = kInheritedShare * remembered.mean.weight * (1 - memory.mean.weight / kWellSeenWeight);
    memory.mean.weight += weight;
    memory.color += weight / memory.mean.weight * (remembered.color - memory.color);
    texture_.image.pixels[texel.pixel] = to_rgb(memory.color);
  });
}

void TrackedTexture::paint(const TrackedMesh& tracked, const TrackingTarget& target) {
  constexpr float kUnseenWeight = 0.01f;  // This is the weight of a colour that was only spread from its surroundings.
  constexpr float kForgetting = 1;        // A well-seen texel is then about the mean of its last two frames.
  constexpr float kNoiseLevels = 20;
  constexpr std::int64_t kTexelsPerRange = 4096;
  const auto remember = [&](const Texel& texel, const Painter::Paint& paint) {
    Memory& memory = memories_[texel.pixel];
    const Vec3 change = paint.color - memory.color;
    const float weight = std::lerp(kUnseenWeight, 1.0f, square(paint.confidence));
    memory.color += memory.mean.gain(weight, kForgetting, change.squaredNorm() / square(kNoiseLevels)) * change;
    texture_.image.pixels[texel.pixel] = to_rgb(memory.color);
  };
  parallel_ranges(std::ssize(texels_), kTexelsPerRange, [&](std::int64_t begin, std::int64_t end) {
    paint_texels(std::span(texels_).subspan(begin, end - begin), tracked.mesh(), tracked.matches(), target.painter(),
                 remember);
  });
}

}  // namespace vrecon
