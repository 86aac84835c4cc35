#include "specular/rerender.hpp"

#include <numeric>
#include <vrecon/core/parallel.hpp>

namespace vrecon::specular {
namespace {

struct Pixel {
  Rgb photo{}, rendered{}, difference{};
  bool on_object = false;
};

Pixel compare_pixel(const Scene& scene, const Environment& environment, const Mirror& mirror, const View& view, int x,
                    int y) {
  constexpr int kMostBounces = 6;
  constexpr float kFootprintPx = 0.4f;
  const LinearImage& image = view.photo->image;
  // A photo that is not clipped has no white of its own.
  const float exposure = 1 / (std::isfinite(image.white) ? image.white : view.gain.maxCoeff());
  Pixel pixel{srgb_from_linear(exposure * image.color(x, y))};
  if (view.inside_px(x, y) < 0) return pixel;

  LightPath path{view.viewpoint.center_m, view.viewpoint.ray(float(x), float(y)).normalized()};
  path.direction_slope.leftCols<2>() =
      frame_about(path.direction).leftCols<2>() * (kFootprintPx / view.viewpoint.lens.fx);
  const bool escaped = mirror.follow(path, kMostBounces);
  if (path.bounces == 0) return pixel;
  if (escaped) {
    const Vec3 direction = scene.placement.panorama_from_world * scene.placement.aim(path.origin, path.direction);
    const Vec3 light = light_of(environment.sample(direction, path.direction_slope.norm() / 2).tone);
    pixel.rendered = srgb_from_linear(exposure * light.array() * view.gain.array() *
                                      scene.tint.array().pow(float(path.bounces - 1)));
  }
  pixel.difference = to_rgb((to_vec(pixel.photo) - to_vec(pixel.rendered)).cwiseAbs());
  pixel.on_object = true;
  return pixel;
}

}  // namespace

Rerendering rerender(const Scene& scene, const Environment& environment, const Mirror& mirror) {
  constexpr int kStride = 2, kRows = 4;
  Rerendering result{std::vector<float>(scene.views.size())};
  parallel_for(std::ssize(scene.views), [&](std::int64_t i) {
    const View& view = scene.views[i];
    double sum = 0, count = 1e-9;
    for (int y = 0; y < view.inside_px.height; y += kStride) {
      for (int x = 0; x < view.inside_px.width; x += kStride) {
        const Pixel pixel = compare_pixel(scene, environment, mirror, view, x, y);
        sum += to_vec(pixel.difference).mean();
        count += pixel.on_object ? 1 : 0;
      }
    }
    result.errors[i] = float(sum / count);
  });

  std::vector<int> order(scene.views.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int i) { return result.errors[i]; });
  std::array<const View*, kRows> shown{};
  int width = 0, height = 0;
  for (int row = 0; row < kRows; ++row) {
    shown[row] = &scene.views[order[row * (order.size() - 1) / (kRows - 1)]];
    width = std::max(width, shown[row]->inside_px.width);
    height += shown[row]->inside_px.height;
  }
  result.picture = {3 * width, height};
  for (int top = 0; const View* view : shown) {
    parallel_for(view->inside_px.height, [&](std::int64_t row) {
      for (int x = 0, y = int(row); x < view->inside_px.width; ++x) {
        const Pixel pixel = compare_pixel(scene, environment, mirror, *view, x, y);
        result.picture(x, top + y) = pixel.photo;
        result.picture(width + x, top + y) = pixel.rendered;
        result.picture(2 * width + x, top + y) = pixel.difference;
      }
    });
    top += view->inside_px.height;
  }
  return result;
}

}  // namespace vrecon::specular
