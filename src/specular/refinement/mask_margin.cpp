#include "core/statistics.hpp"
#include "specular/refinement/calibration_steps.hpp"
#include "specular/silhouettes/outline.hpp"

namespace vrecon::specular {
namespace {

/// Walks inward across the outline at one point, and returns how many pixels inside it the first clear edge in the
/// photo lies. There is none if the background is busy, or if the object's rim looks just like it.
std::optional<float> find_first_edge(const MaskedView& view, const Image<Vec4>& tones, const Vec2& outline_point) {
  // The walk runs from 4 pixels outside the outline to 12 inside.
  constexpr float kStartPx = -4;
  constexpr float kStridePx = 0.25f;
  constexpr int kSamples = 64;

  // An edge is a change in tone of kEdgeContrast over kEdgeSamples. One within the first kBackgroundSamples belongs to
  // a busy background.
  constexpr float kEdgeContrast = 0.06f;
  constexpr int kEdgeSamples = 4;
  constexpr int kBackgroundSamples = 8;

  const Vec2 inward = view.inward_direction(outline_point.x(), outline_point.y());
  const auto tone_at = [&](int sample) {
    const Vec2 p = outline_point + (kStartPx + kStridePx * float(sample)) * inward;
    return bilinear(tones, p.x(), p.y());
  };
  for (int start = 0; start < kSamples; ++start) {
    if ((tone_at(start + kEdgeSamples) - tone_at(start)).norm() < kEdgeContrast) continue;
    if (start + kEdgeSamples < kBackgroundSamples) return std::nullopt;

    // The edge is placed where the tone has gone half of the way from the background just before it to its extreme.
    const Vec4 background = tone_at(start - 2);
    float contrast = 0;
    for (int i = start; i <= start + 2 * kEdgeSamples; ++i) {
      contrast = std::max(contrast, (tone_at(i) - background).norm());
    }
    int past_half = start;
    while ((tone_at(past_half) - background).norm() < contrast / 2) ++past_half;
    return kStartPx + kStridePx * (float(past_half) - 0.5f);
  }
  return std::nullopt;
}

}  // namespace

float measure_margin(const SolverState& state) {
  // The median would be far too high. A rim that mirrors the background hides the true edge, so errors go one way, and
  // where the masks' looseness varies, the tightest ones are those that bound the object.
  constexpr float kQuantile = 0.15f;
  std::vector<float> margins_px = {0};  // If no edge is found, the margin is 0.
  for (std::size_t i = 0; i < state.tones.size(); ++i) {
    const MaskedView& view = state.views.of_object[i];
    for (const Vec2& point : trace_outline(view.inside_px)) {
      if (const std::optional<float> margin_px = find_first_edge(view, state.tones[i].image, point))
        margins_px.push_back(*margin_px);
    }
  }
  return quantile(margins_px, kQuantile);
}

}  // namespace vrecon::specular
