#include "take/tracked_texture.hpp"

#include <vrecon/core/parallel.hpp>

#include "geometry/triangle_tree.hpp"

namespace vrecon {
namespace {

constexpr float kWellSeenWeight = 0.3f;

}  // namespace

TrackedTexture::TrackedTexture(const Mesh& mesh, const TakeOptions& options) {
  const int side_px = options.texture_px;
  const std::vector<Chart> charts = unwrap(mesh, side_px, texture_, head_weights(mesh, options.heads), options.baking);
  texture_.image = {side_px, side_px, kUnpaintedGrey};
  memories_.resize(texture_.image.pixels.size());
  for (const Chart& chart : charts) std::ranges::copy(list_texels(chart, texture_), std::back_inserter(texels_));
}

void TrackedTexture::fill_between_charts() {
  Image<std::uint8_t> painted(texture_.image.width, texture_.image.height);
  for (const Texel& texel : texels_) painted.pixels[texel.pixel] = 1;
  fill_gaps(std::move(painted), texture_.image);
}

void TrackedTexture::inherit(const Mesh& own_mesh, const TrackedTexture& earlier, const Mesh& earlier_mesh) {
  if (!earlier.has_color_) return;
  const bool is_painted = std::exchange(has_color_, true);
  constexpr float kReachM = 0.008f;        // Further apart, the two meshes do not show the same surface.
  constexpr float kInheritedShare = 0.5f;  // The earlier mesh has just failed to fit, so its memory counts for less.
  const TriangleTree tree(earlier_mesh);
  const int side_px = earlier.texture_.image.width;
  parallel_for(std::ssize(texels_), [&](std::int64_t t) {
    const Texel& texel = texels_[t];
    Memory& memory = memories_[texel.pixel];
    if (memory.mean.weight > kWellSeenWeight) return;
    const Vec3i& face = own_mesh.faces[texel.face];
    const TriangleTree::Closest closest = tree.closest(interpolate(own_mesh.vertices, face, texel.barycentric),
                                                       is_painted ? kReachM : std::numeric_limits<float>::infinity());
    if (closest.face < 0) return;
    const Vec3i& earlier_face = earlier_mesh.faces[closest.face];
    if (is_painted && earlier_mesh.area_vector(earlier_face).dot(own_mesh.area_vector(face)) <= 0) return;

    const Vec3 barycentric = barycentric_of(earlier_mesh, earlier_face, closest.point_m);
    Vec2 at_px = Vec2::Zero();
    for (int k = 0; k < 3; ++k)
      at_px += float(side_px) * barycentric[k] * earlier.texture_.uvs[earlier.texture_.faces[closest.face][k]];
    const Memory& remembered = earlier.memories_[int(at_px.y()) * side_px + int(at_px.x())];

    // The memory fades out toward well-seen surface, so that no seam shows.
    const float weight = kInheritedShare * remembered.mean.weight * (1 - memory.mean.weight / kWellSeenWeight);
    if (weight == 0) return;
    memory.mean.weight += weight;
    memory.color += weight / memory.mean.weight * (remembered.color - memory.color);
    texture_.image.pixels[texel.pixel] = to_rgb(memory.color);
  });
}

bool TrackedTexture::match_exposure(const TrackedMesh& tracked, const TrackingTarget& target) {
  constexpr std::size_t kSamples = 2000, kLeastSamples = 50;
  constexpr float kLeastChange = 0.04f;  // The medians of a real camera under a steady light stay within this.
  if (!has_color_ || !target.painter().has_color()) return false;
  std::vector<Texel> samples;
  for (std::size_t t = 0; t < texels_.size(); t += 1 + texels_.size() / kSamples) {
    if (memories_[texels_[t].pixel].mean.weight > kWellSeenWeight) samples.push_back(texels_[t]);
  }
  // Levels count from -1, so that black has a ratio too.
  std::vector<Vec3> ratios;
  paint_texels(
      samples, tracked.mesh(), tracked.matches(), target.painter(),
      [&](const Texel& texel, const Painter::Paint& paint) {
        if (square(paint.confidence) < kWellSeenWeight) return;
        ratios.emplace_back((paint.color.array().max(0) + 1) / (memories_[texel.pixel].color.array().max(0) + 1));
      });
  if (ratios.size() < kLeastSamples) return false;
  Vec3 gain;
  const auto median = ratios.begin() + std::ssize(ratios) / 2;
  for (int channel = 0; channel < 3; ++channel) {
    std::ranges::nth_element(ratios, median, {}, [&](const Vec3& ratio) { return ratio[channel]; });
    gain[channel] = (*median)[channel];
  }
  if ((gain - Vec3::Ones()).cwiseAbs().maxCoeff() < kLeastChange) return false;
  for (Memory& memory : memories_) memory.color = (gain.array() * (memory.color.array().max(0) + 1) - 1).min(255);
  return true;
}

void TrackedTexture::paint(const TrackedMesh& tracked, const TrackingTarget& target) {
  if (!target.painter().has_color()) return;
  has_color_ = true;
  constexpr float kUnseenWeight = 0.01f;  // Of a colour that was only spread from its surroundings.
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
