#include "segmentation/masks.hpp"

namespace vrecon {
namespace {

/// Marks, for a while, a pixel that matches no patch. Fingers and sticks slip between the patches.
constexpr std::uint8_t kUndecided = 1;

/// Returns the part of the camera's image that can hold the selected patches, and thin parts that stick out of them.
Eigen::AlignedBox2i find_window(const Camera& camera, const BackgroundModel& background, const Image<int>& patches,
                                const Selection& selection) {
  constexpr float kMarginLevelPx = 6;
  const Lens& lens = camera.depth;
  Eigen::AlignedBox2i window;
  for (std::size_t pixel = 0; pixel < patches.pixels.size(); ++pixel) {
    const int patch = patches.pixels[pixel], source = background.leveller().sources().pixels[pixel];
    if (patch != SurfaceGraph::kNoPatch && selection.is_subject[patch])
      window.extend(Eigen::Vector2i(source % lens.width, source / lens.width));
  }
  if (window.isEmpty()) return window;
  const int margin_px = 1 + int(kMarginLevelPx * lens.fx / kLevelFocalPx);
  return {(window.min().array() - margin_px).max(0).matrix(),
          (window.max().array() + margin_px).min(Eigen::Array2i(lens.width - 1, lens.height - 1)).matrix()};
}

/// Returns the label of the patch that is most like a pixel, among the four around its place in the level view.
std::uint8_t label_by_patches(const Vec2& level_px, float depth_m, const SurfaceGraph& graph, const Image<int>& patches,
                              const Selection& selection) {
  constexpr float kReachPx = 3;  // In pixel widths of depth, to allow for a sloping surface.
  const float pixel_m = depth_m / kLevelFocalPx;
  float least_m2 = square(kReachPx * pixel_m + depth_tolerance_m(depth_m));
  std::uint8_t label = kUndecided;
  const int left = floor_int(level_px.x()), top = floor_int(level_px.y());
  for (int y = top; y <= top + 1; ++y) {
    for (int x = left; x <= left + 1; ++x) {
      const int patch = patches.contains(x, y) ? patches(x, y) : SurfaceGraph::kNoPatch;
      if (patch == SurfaceGraph::kNoPatch) continue;
      const float distance_m2 = square(graph.patches()[patch].depth_m - depth_m) +
                                square(pixel_m) * (square(float(x) - level_px.x()) + square(float(y) - level_px.y()));
      if (distance_m2 >= least_m2) continue;
      least_m2 = distance_m2;
      label = selection.is_subject[patch] ? kSubject : 0;
    }
  }
  return label;
}

/// Returns whether a selected patch lies within a few centimetres of a pixel's point.
bool is_beside_subject(const Vec2& level_px, float depth_m, const SurfaceGraph& graph, const Image<int>& patches,
                       const Selection& selection) {
  constexpr int kReachPx = 2;
  constexpr float kReachM = 0.05f;
  for (int y = round_int(level_px.y()) - kReachPx; y <= round_int(level_px.y()) + kReachPx; ++y) {
    for (int x = round_int(level_px.x()) - kReachPx; x <= round_int(level_px.x()) + kReachPx; ++x) {
      const int patch = patches.contains(x, y) ? patches(x, y) : SurfaceGraph::kNoPatch;
      if (patch == SurfaceGraph::kNoPatch || !selection.is_subject[patch]) continue;
      if (std::abs(graph.patches()[patch].depth_m - depth_m) < kReachM) return true;
    }
  }
  return false;
}

/// Lets the subject spread into the undecided pixels that continue its surface, and clears the others.
void resolve_undecided(Image<std::uint8_t>& mask, std::span<const int> undecided, const Image<std::uint16_t>& depth,
                       const Camera& camera) {
  constexpr float kLeastStepM = 0.01f, kSteepestSlope = 4;
  const auto for_each_continuation = [&](int pixel, const auto& visit) {
    const int x = pixel % mask.width, y = pixel / mask.width;
    const float step = kLeastStepM / camera.depth_unit_m + kSteepestSlope * float(depth(x, y)) / camera.depth.fx;
    for (const auto& [u, v] : {std::pair{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}}) {
      if (mask.contains(u, v) && std::abs(float(depth(u, v) - depth(x, y))) < step) visit(v * mask.width + u);
    }
  };
  std::vector<int> front;
  const auto absorb = [&](int pixel) {
    if (mask.pixels[pixel] != kUndecided) return;
    mask.pixels[pixel] = kSubject;
    front.push_back(pixel);
  };
  for (const int pixel : undecided) {
    for_each_continuation(pixel, [&](int other) {
      if (mask.pixels[other] == kSubject) absorb(pixel);
    });
  }
  for (std::size_t next = 0; next < front.size();) for_each_continuation(front[next++], absorb);
  for (const int pixel : undecided) {
    if (mask.pixels[pixel] == kUndecided) mask.pixels[pixel] = 0;
  }
}

}  // namespace

Image<std::uint8_t> draw_mask(const Image<std::uint16_t>& depth, const Camera& camera,
                              const BackgroundModel& background, const CaptureVolume& volume, const SurfaceGraph& graph,
                              const Image<int>& patches, const Selection& selection) {
  Image<std::uint8_t> mask(depth.width, depth.height);
  const Eigen::AlignedBox2i window = find_window(camera, background, patches, selection);
  std::vector<int> undecided;
  for (int y = window.min().y(); y <= window.max().y(); ++y) {
    for (int x = window.min().x(); x <= window.max().x(); ++x) {
      const int pixel = y * depth.width + x;
      const float z = camera.depth_unit_m * float(depth.pixels[pixel]);
      if (z == 0 || background.is_room(pixel, z)) continue;
      const Vec2& ray = background.rays().pixels[pixel];
      if (!ray.allFinite() ||
          (volume.has_bounds() && !volume.is_within_bounds(camera.world_from_depth * (z * ray.homogeneous()))))
        continue;
      const Vec2 level_px = background.leveller().locate_px(ray);
      std::uint8_t& label = mask.pixels[pixel] = label_by_patches(level_px, z, graph, patches, selection);
      if (label == kUndecided && is_beside_subject(level_px, z, graph, patches, selection)) label = kSubject;
      if (label == kUndecided) undecided.push_back(pixel);
    }
  }
  resolve_undecided(mask, undecided, depth, camera);
  return mask;
}

}  // namespace vrecon
