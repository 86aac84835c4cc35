#include <algorithm>
#include <vrecon/camera/photo.hpp>
#include <vrecon/core/error.hpp>

namespace vrecon {
namespace {

using Window = Eigen::AlignedBox2i;  // Of pixels, both corners included.

void check_size(const PosedCamera& camera, const char* what, int width, int height) {
  const Lens& lens = camera.lens;
  if (width == lens.width && height == lens.height) return;
  throw Error("{}: the {} is {} x {}, but its camera is {} x {}; {}", camera.name, what, width, height, lens.width,
              lens.height,
              width == lens.height && height == lens.width
                  ? "one tool applied the photo's EXIF rotation and another did not. Pixels are used as stored"
                  : "expected the size at which the poses were found");
}

Window find_object(const std::string& name, const Image<std::uint8_t>& mask) {
  Window object;
  int on_border = 0;
  for (int y = 0; y < mask.height; ++y) {
    for (int x = 0; x < mask.width; ++x) {
      if (mask(x, y) == 0) continue;
      object.extend(Eigen::Vector2i(x, y));
      if (x == 0 || y == 0 || x == mask.width - 1 || y == mask.height - 1) ++on_border;
    }
  }
  if (object.isEmpty()) throw Error("{}: the mask is all black; expected the object in white", name);
  if (std::ranges::count(mask.pixels, 0) == 0) {
    throw Error("{}: the mask is all white; expected black around the object", name);
  }
  if (on_border > 3 * (mask.width + mask.height) / 2) {
    throw Error("{}: the mask is white along most of its border, as if inverted; expected a white object on black",
                name);
  }
  return object;
}

/// The mean of `value(x, y)` over a square of `side` pixels, whose corner lies that far from the image's corner.
template <class T, class Value>
T mean_over(const Vec2& corner, float side, const Lens& lens, const T& zero, const Value& value) {
  const auto overlap = [side](float from, int pixel) {
    return std::min(from + side, float(pixel + 1)) - std::max(from, float(pixel));
  };
  T sum = zero;
  for (int y = int(corner.y()); float(y) < corner.y() + side && y < lens.height; ++y) {
    for (int x = int(corner.x()); float(x) < corner.x() + side && x < lens.width; ++x) {
      sum += overlap(corner.x(), x) * overlap(corner.y(), y) * value(x, y);
    }
  }
  return sum / square(side);
}

std::vector<Photo::Patch> sample_background(const Lens& lens, const Image<Vec3>& color,
                                            const Image<std::uint8_t>& mask) {
  constexpr int kColumns = 40;
  constexpr float kPatchRad = 0.006f;  // About a pixel of a panorama.
  const int cell = std::max(4, std::max(lens.width, lens.height) / kColumns);
  const float side = clamp(kPatchRad * lens.fx, 1, float(cell));
  std::vector<Photo::Patch> patches;
  for (int y = 0; y + cell <= lens.height; y += cell) {
    for (int x = 0; x + cell <= lens.width; x += cell) {
      const Vec2 corner{float(x), float(y)}, middle = corner + Vec2::Constant(float(cell) / 2);
      if (mean_over(corner, float(cell), lens, 0.0f, [&](int i, int j) { return float(mask(i, j)); }) > 0) continue;
      patches.push_back({lens.ray(middle.x() - 0.5f, middle.y() - 0.5f).normalized(),
                         mean_over<Vec3>(middle - Vec2::Constant(side / 2), side, lens, Vec3::Zero(), color.view())});
    }
  }
  return patches;
}

}  // namespace

Photo crop_photo(const PosedCamera& camera, const LinearImage& image, const Image<std::uint8_t>& mask, int side_px) {
  check_size(camera, "photo", image.color.width, image.color.height);
  check_size(camera, "mask", mask.width, mask.height);
  const Lens& lens = camera.lens;
  validate(lens, camera.name + ": ");

  Window window = find_object(camera.name, mask);
  const Eigen::Vector2i border = Eigen::Vector2i::Constant(8 + window.sizes().maxCoeff() / 50);
  window = Window(window.min() - border, window.max() + border);
  window.clamp(Window(Eigen::Vector2i(0, 0), Eigen::Vector2i(lens.width - 1, lens.height - 1)));
  const Vec2 corner = window.min().cast<float>(), size = window.sizes().cast<float>() + Vec2::Ones();
  const float step = std::max(1.0f, size.maxCoeff() / float(side_px));
  const int width = std::max(2, int(size.x() / step)), height = std::max(2, int(size.y() / step));

  Photo photo{camera,
              {Image<Vec3>(width, height, Vec3::Zero()), image.white},
              Image<float>(width, height),
              sample_background(lens, image.color, mask)};
  photo.camera.lens = {width,
                       height,
                       lens.fx / step,
                       lens.fy / step,
                       (lens.cx + 0.5f - corner.x()) / step - 0.5f,
                       (lens.cy + 0.5f - corner.y()) / step - 0.5f,
                       lens.distortion};
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const Vec2 from = corner + step * Vec2(float(x), float(y));
      photo.image.color(x, y) = mean_over<Vec3>(from, step, lens, Vec3::Zero(), image.color.view());
      photo.coverage(x, y) = mean_over(from, step, lens, 0.0f, [&](int i, int j) { return float(mask(i, j) != 0); });
    }
  }
  return photo;
}

}  // namespace vrecon
