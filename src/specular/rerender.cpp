#include "specular/rerender.hpp"

#include <numeric>
#include <vrecon/core/parallel.hpp>

namespace vrecon::specular {
namespace {

/// One pixel of a photo beside its re-rendering. Off the object, the re-rendering and the difference are black.
struct PixelComparison {
  Rgb photo{};
  Rgb rendered{};
  Rgb difference{};
  bool on_object = false;
};

/// Ray-traces the mesh and compares it with the photos.
struct Renderer {
  const Scene& scene;
  const Mirror& mirror;

  PixelComparison compare_pixel(const View& view, int x, int y) const {
    constexpr int kMaxRenderedBounces = 6;  // A ray that needs more is drawn black.
    constexpr float kFootprintPx = 0.4f;    // Higher values blur the reflections more.
    const LinearImage& image = view.photo->image;
    // A photo that is not clipped has no white of its own, so a reflected light of 1 is shown as white.
    const auto light_at = [&](const Vec3& value) { return scene.tone_curve.light_at(value, image.white); };
    const float exposure =
        1 / (std::isfinite(image.white) ? light_at(Vec3::Constant(image.white)) : view.gain).maxCoeff();
    PixelComparison pixel{.photo = srgb_from_linear(exposure * light_at(image.color(x, y)))};
    if (view.inside_px(x, y) < 0) return pixel;

    // The ray's differentials span the pixel, and so give its footprint in the surroundings.
    LightPath path{.origin = view.viewpoint.center_m, .direction = view.viewpoint.ray(float(x), float(y)).normalized()};
    path.direction_jacobian.leftCols<2>() =
        frame_about(path.direction).leftCols<2>() * (kFootprintPx / view.viewpoint.lens.fx);
    const bool escaped = mirror.trace(path, kMaxRenderedBounces);
    if (path.bounces == 0) return pixel;
    if (escaped) {
      const Surroundings::Landing landing = scene.surroundings.land(path);
      const float variance = landing.jacobian.squaredNorm() / 4 + square(2 * scene.material.roughness_rad);
      const Vec3 light = light_of(landing.map->sample(landing.direction, variance).tone).head<3>();
      pixel.rendered = srgb_from_linear(exposure * light.array() * view.gain.array() *
                                        scene.material.tint.array().pow(float(path.bounces - 1)));
    }
    pixel.difference = to_rgb((to_vec(pixel.photo) - to_vec(pixel.rendered)).cwiseAbs());
    pixel.on_object = true;
    return pixel;
  }

  /// Returns a view's mean difference on the object, in sRGB levels.
  float mean_error(const View& view) const {
    constexpr int kStridePx = 4;  // A sixteenth of the pixels is enough for a mean.
    double sum = 0;
    double count = 1e-9;  // It starts just above 0, in case the view does not see the mesh.
    for (int y = 0; y < view.inside_px.height; y += kStridePx) {
      for (int x = 0; x < view.inside_px.width; x += kStridePx) {
        const PixelComparison pixel = compare_pixel(view, x, y);
        sum += to_vec(pixel.difference).mean();
        if (pixel.on_object) count += 1;
      }
    }
    return float(sum / count);
  }

  /// Draws a row of photo, re-rendering and difference for each of these views.
  Image<Rgb> draw(std::span<const View* const> views) const {
    int panel_width = 0;
    int height = 0;
    for (const View* view : views) {
      panel_width = std::max(panel_width, view->inside_px.width);
      height += view->inside_px.height;
    }
    Image<Rgb> picture(3 * panel_width, height);
    int top = 0;
    for (const View* view : views) {
      parallel_for(view->inside_px.height, [&](std::int64_t row) {
        const int y = int(row);
        for (int x = 0; x < view->inside_px.width; ++x) {
          const PixelComparison pixel = compare_pixel(*view, x, y);
          picture(x, top + y) = pixel.photo;
          picture(panel_width + x, top + y) = pixel.rendered;
          picture(2 * panel_width + x, top + y) = pixel.difference;
        }
      });
      top += view->inside_px.height;
    }
    return picture;
  }
};

/// Returns the view with the least error, the one with the most, and two evenly ranked between them.
std::vector<const View*> choose_views_to_show(const Scene& scene, const std::vector<float>& errors) {
  constexpr int kRows = 4;
  std::vector<int> ranking(scene.views.size());
  std::iota(ranking.begin(), ranking.end(), 0);
  std::ranges::stable_sort(ranking, {}, [&](int i) { return errors[i]; });
  std::vector<const View*> shown(kRows);
  for (int row = 0; row < kRows; ++row) {
    const std::size_t rank = row * (ranking.size() - 1) / (kRows - 1);
    shown[row] = &scene.views[ranking[rank]];
  }
  return shown;
}

}  // namespace

Rerendering rerender(const Scene& scene, const Mirror& mirror) {
  const Renderer renderer{scene, mirror};
  Rerendering result{.errors = std::vector<float>(scene.views.size())};
  parallel_for(std::ssize(scene.views),
               [&](std::int64_t i) { result.errors[i] = renderer.mean_error(scene.views[i]); });
  result.picture = renderer.draw(choose_views_to_show(scene, result.errors));
  return result;
}

}  // namespace vrecon::specular
