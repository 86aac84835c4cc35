#include "specular/contours.hpp"

#include <ranges>
#include <vrecon/core/parallel.hpp>

#include "core/statistics.hpp"
#include "specular/outline.hpp"

namespace vrecon::specular {
namespace {

struct Touch {
  Anchor anchor{-1};  // Its target is how far inside the outline the vertex lies.
  bool outermost = false;
};

Vec2 inward_at(const View& view, float x, float y) {
  return Vec2(view.inside_at(x + 1, y) - view.inside_at(x - 1, y), view.inside_at(x, y + 1) - view.inside_at(x, y - 1))
      .normalized();
}

/// Walks inward across the outline, to the middle of the first clear step in tone. There is none if the background is
/// busy, or the object's rim looks just like it.
std::optional<float> first_step(const View& view, const Vec2& place) {
  constexpr float kStartPx = -4, kStridePx = 0.25f, kClearStep = 0.06f;
  constexpr int kSamples = 64, kQuiet = 8, kRise = 4;
  const Vec2 inward = inward_at(view, place.x(), place.y());
  const auto tone = [&](int i) {
    const Vec2 p = place + (kStartPx + kStridePx * float(i)) * inward;
    return bilinear(view.tones, p.x(), p.y());
  };
  for (int i = 0; i < kSamples; ++i) {
    if ((tone(i + kRise) - tone(i)).norm() < kClearStep) continue;
    if (i < kQuiet - kRise) return std::nullopt;
    const Vec3 background = tone(i - 2);
    float height = 0;
    for (int j = i; j <= i + 2 * kRise; ++j) height = std::max(height, (tone(j) - background).norm());
    while ((tone(i) - background).norm() < height / 2) ++i;
    return kStartPx + kStridePx * (float(i) - 0.5f);
  }
  return std::nullopt;
}

/// Whether no cell beside this one holds a vertex that is nearer to the outline.
bool is_outermost(const Image<Anchor>& cells, int x, int y) {
  for (int j = y - 1; j <= y + 1; ++j) {
    for (int i = x - 1; i <= x + 1; ++i) {
      if (cells.contains(i, j) && cells(i, j).vertex >= 0 && cells(i, j).target < cells(x, y).target) return false;
    }
  }
  return true;
}

/// Sorts the vertices by the nearest place on the outline, and keeps the outermost for each stretch of it.
std::vector<Touch> touches_of(const View& view, float margin_px, const Mesh& mesh, std::span<const Vec3> directions,
                              float edge) {
  constexpr float kReachPx = 8;
  const Viewpoint& viewpoint = view.viewpoint;
  const float cell_px = std::max(1.5f, 0.6f * edge * viewpoint.lens.fx / viewpoint.center_m.norm());
  Image<Anchor> cells(int(float(viewpoint.lens.width) / cell_px) + 1, int(float(viewpoint.lens.height) / cell_px) + 1,
                      Anchor{-1});
  for (int v = 0; v < std::ssize(mesh.vertices); ++v) {
    if (std::abs((mesh.vertices[v] - viewpoint.center_m).normalized().dot(directions[v])) > 0.6f) continue;
    const Vec3 seen = viewpoint.project(mesh.vertices[v]);
    const float x = seen.x(), y = seen.y(), inside_px = view.inside_at(x, y);
    if (seen.z() == 0 || inside_px - margin_px > kReachPx) continue;
    const Vec2 inward = inward_at(view, x, y);
    const float slope = -(viewpoint.rotation * directions[v]).head<2>().dot(inward),
                pixel = seen.z() / viewpoint.lens.fx;
    const Vec2 foot = (Vec2(x, y) - inside_px * inward) / cell_px;
    if (!cells.contains(floor_int(foot.x()), floor_int(foot.y()))) continue;
    Anchor& best = cells(floor_int(foot.x()), floor_int(foot.y()));
    const float target = (inside_px - margin_px) * pixel;
    if (best.vertex < 0 || target < best.target) best = {v, target, 1, slope, pixel};
  }
  std::vector<Touch> touches;
  for (int y = 0; y < cells.height; ++y) {
    for (int x = 0; x < cells.width; ++x) {
      if (cells(x, y).vertex >= 0 && cells(x, y).slope > 0.5f)
        touches.push_back({cells(x, y), is_outermost(cells, x, y)});
    }
  }
  return touches;
}

}  // namespace

float measure_margin(const Scene& scene) {
  std::vector<float> margins = {0};
  for (const View& view : scene.views) {
    for (const Vec2& place : trace_outline(view.inside_px)) {
      if (const std::optional<float> margin = first_step(view, place)) margins.push_back(*margin);
    }
  }
  // A rim that mirrors the background hides the true step, so errors go one way. And where looseness varies, the
  // tightest masks are those that bound the object. So the median would be far too high.
  return quantile(margins, 0.15f);
}

std::vector<Anchor> contour_anchors(const Scene& scene, const Mesh& mesh, std::span<const Vec3> directions, float edge,
                                    float most_noise) {
  std::vector<std::vector<Touch>> touches(scene.views.size());
  parallel_for(std::ssize(touches), [&](std::int64_t i) {
    touches[i] = touches_of(scene.views[i], scene.margin_px, mesh, directions, edge);
  });
  std::vector<float> misses = {0};
  for (const Touch& touch : std::views::join(touches)) {
    if (touch.outermost) misses.push_back(std::abs(touch.anchor.target));
  }
  const float noise = std::max(0.2f, 1.48f * quantile(misses, 0.5f));

  std::vector<Anchor> anchors;
  for (auto [anchor, outermost] : std::views::join(touches)) {
    const float miss = anchor.target / noise;
    if (!outermost && miss > -2) continue;
    // A mask may be loose anywhere, so a contour that falls well short of it is let go; one that sticks out is not.
    anchor.weight = edge / square(std::min(noise, most_noise)) /
                    (miss > 0 ? 1 + square(miss / 2) : std::sqrt(1 + square(miss / 2)));
    anchors.push_back(anchor);
  }
  return anchors;
}

}  // namespace vrecon::specular
