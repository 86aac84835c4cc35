#include <numeric>
#include <vrecon/core/parallel.hpp>
#include <vrecon/specular/rendering.hpp>

#include "specular/rendering/mirror.hpp"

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
  const Model& model;
  Mirror mirror;

  /// Returns `scale` times the light that a pixel gets from the object, or nothing if its ray misses that. `gain` is
  /// the factor for one reflection.
  std::optional<Vec3> trace(const Viewpoint& viewpoint, int x, int y, float scale, const Vec3& gain) const {
    constexpr int kMaxRenderedBounces = 6;  // A ray that needs more is drawn black.
    constexpr float kFootprintPx = 0.4f;    // Higher values blur the reflections more.
    const Material& material = model.radiometry.material;

    // The ray's differentials span the pixel, and so give its footprint in the environment.
    LightPath path{.origin = viewpoint.center_m, .direction = viewpoint.ray(float(x), float(y)).normalized()};
    path.direction_jacobian.leftCols<2>() =
        frame_about(path.direction).leftCols<2>() * (kFootprintPx / viewpoint.lens.fx);
    const bool escaped = mirror.trace(path, kMaxRenderedBounces);
    if (path.bounces == 0) return std::nullopt;
    if (!escaped) return Vec3::Zero();
    const EnvironmentHit hit = find_hit(model.environment, path);
    const float variance = hit.jacobian.squaredNorm() / 4 + square(2 * material.roughness_rad);
    const Vec3 light = light_of(hit.map->sample(hit.direction, variance).tone).head<3>();
    return Vec3(scale * light.array() * gain.array() * material.tint.array().pow(float(path.bounces - 1)));
  }

  PixelComparison compare_pixel(const MaskedView& view, int x, int y) const {
    const Vec3& gain = model.radiometry.gains[&view - model.views.of_object.data()];
    const LinearImage& image = view.photo->image;
    // A photo that is not clipped has no white of its own, so a reflected light of 1 is shown as white.
    const auto light_at = [&](const Vec3& value) {
      return model.radiometry.response.tone_curve.light_at(value, image.white);
    };
    const float exposure = 1 / (std::isfinite(image.white) ? light_at(Vec3::Constant(image.white)) : gain).maxCoeff();
    PixelComparison pixel{.photo = srgb_from_linear(exposure * light_at(image.color(x, y)))};
    const std::optional<Vec3> light =
        view.inside_px(x, y) < 0 ? std::nullopt : trace(view.viewpoint, x, y, exposure, gain);
    if (!light) return pixel;
    pixel.rendered = srgb_from_linear(*light);
    pixel.difference = to_rgb((to_vec(pixel.photo) - to_vec(pixel.rendered)).cwiseAbs());
    pixel.on_object = true;
    return pixel;
  }

  /// Returns a view's mean difference on the object, in sRGB levels.
  float mean_error(const MaskedView& view) const {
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
  Image<Rgb> draw(std::span<const MaskedView* const> views) const {
    int panel_width = 0;
    int height = 0;
    for (const MaskedView* view : views) {
      panel_width = std::max(panel_width, view->inside_px.width);
      height += view->inside_px.height;
    }
    Image<Rgb> picture(3 * panel_width, height);
    int top = 0;
    for (const MaskedView* view : views) {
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
std::vector<const MaskedView*> choose_views_to_show(const Views& views, const std::vector<float>& errors) {
  constexpr int kRows = 4;
  std::vector<int> ranking(errors.size());
  std::iota(ranking.begin(), ranking.end(), 0);
  std::ranges::stable_sort(ranking, {}, [&](int i) { return errors[i]; });
  std::vector<const MaskedView*> shown(kRows);
  for (int row = 0; row < kRows; ++row) {
    const std::size_t rank = row * (ranking.size() - 1) / (kRows - 1);
    shown[row] = &views.of_object[ranking[rank]];
  }
  return shown;
}

}  // namespace

Image<Vec3> render(const Model& model, const Mesh& mesh, const PosedCamera& camera) {
  validate(model);
  validate(model.views, mesh);
  validate(camera.lens, "the lens's ");
  const Viewpoint viewpoint = model.views.viewpoint_of(camera);
  if (constexpr float kMaxDistance = 1e7f; !(viewpoint.center_m.norm() < kMaxDistance))
    throw Error("the camera is too far from the object to see it; expected a pose in the photos' world");

  const Renderer renderer{model, Mirror(mesh)};
  Image<Vec3> image(camera.lens.width, camera.lens.height);
  parallel_for(image.height, [&](std::int64_t y) {
    for (int x = 0; x < image.width; ++x) {
      image(x, int(y)) = renderer.trace(viewpoint, x, int(y), model.environment.unit, model.radiometry.material.tint)
                             .value_or(Vec3::Zero());
    }
  });
  return image;
}

Rerendering rerender(const Model& model, const Mesh& mesh) {
  validate(model);
  validate(model.views, mesh);
  const Renderer renderer{model, Mirror(mesh)};
  const std::vector<MaskedView>& views = model.views.of_object;
  Rerendering result{.errors = std::vector<float>(views.size())};
  parallel_for(std::ssize(views), [&](std::int64_t i) { result.errors[i] = renderer.mean_error(views[i]); });
  result.picture = renderer.draw(choose_views_to_show(model.views, result.errors));
  return result;
}

}  // namespace vrecon::specular
