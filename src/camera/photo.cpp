#include <algorithm>
#include <vrecon/camera/photo.hpp>
#include <vrecon/core/error.hpp>

namespace vrecon {
namespace {

/// A rectangle of pixels that includes both its corners.
using Window = Eigen::AlignedBox2i;

void check_photo_size(const PosedCamera& camera, const char* what, int width, int height) {
  const Lens& lens = camera.lens;
  if (width == lens.width && height == lens.height) return;
  const bool is_rotated = width == lens.height && height == lens.width;
  const char* advice = is_rotated
                           ? "one tool applied the photo's EXIF rotation and another did not. Pixels are used as stored"
                           : "expected the size at which the poses were found";
  throw Error("{}: the {} is {} x {}, but its camera is {} x {}; {}", camera.name, what, width, height, lens.width,
              lens.height, advice);
}

/// Returns the bounding box of the mask, which may be empty. Throws if the mask cannot be that of an object.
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
  if (std::ranges::count(mask.pixels, 0) == 0) {
    throw Error("{}: the mask is all white; expected black around the object", name);
  }
  const int perimeter = 2 * (mask.width + mask.height);
  if (on_border > 3 * perimeter / 4) {
    throw Error("{}: the mask is white along most of its border, as if inverted; expected a white object on black",
                name);
  }
  return object;
}

/// Returns the mean of `value(x, y)` over a square with this top left corner and side, weighting each pixel by how much
/// of it the square covers. Here (0, 0) is the corner of the first pixel, and not its centre.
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

/// Bins the photo's pixels until it is small, but still as sharp as a panorama needs to be.
Photo::Background shrink_background(const Lens& lens, const Image<Vec3>& color, const Image<std::uint8_t>& mask) {
  constexpr int kMaxSidePx = 400;
  const int factor = std::min({(std::max(lens.width, lens.height) - 1) / kMaxSidePx + 1, lens.width, lens.height});
  const Lens binned = lens.binned(factor);
  Photo::Background background{.lens = binned,
                               .color = Image<Vec3>(binned.width, binned.height, Vec3::Zero()),
                               .object_share = Image<float>(binned.width, binned.height)};
  const float weight = 1 / square(float(factor));
  for (int y = 0; y < binned.height * factor; ++y) {
    for (int x = 0; x < binned.width * factor; ++x) {
      background.color(x / factor, y / factor) += weight * color(x, y);
      if (mask(x, y) != 0) background.object_share(x / factor, y / factor) += weight;
    }
  }
  return background;
}

}  // namespace

Photo crop_photo(const PosedCamera& camera, const LinearImage& image, const Image<std::uint8_t>& mask, int side_px) {
  check_photo_size(camera, "photo", image.color.width, image.color.height);
  check_photo_size(camera, "mask", mask.width, mask.height);
  const Lens& lens = camera.lens;
  validate(lens, camera.name + ": ");

  Photo photo{
      .camera = camera, .image = {.white = image.white}, .background = shrink_background(lens, image.color, mask)};
  Window window = find_object(camera.name, mask);
  if (window.isEmpty()) return photo;

  // The crop leaves a margin of a few pixels plus a small part of the object's size.
  constexpr int kMinMarginPx = 8, kObjectPxPerMarginPx = 50;
  const Eigen::Vector2i border =
      Eigen::Vector2i::Constant(kMinMarginPx + window.sizes().maxCoeff() / kObjectPxPerMarginPx);
  window = Window(window.min() - border, window.max() + border);
  window.clamp(Window(Eigen::Vector2i(0, 0), Eigen::Vector2i(lens.width - 1, lens.height - 1)));
  const Vec2 corner = window.min().cast<float>(), size = window.sizes().cast<float>() + Vec2::Ones();
  // Each new pixel is the mean of a square of `step` x `step` old ones.
  const float step = std::max(1.0f, size.maxCoeff() / float(side_px));
  const int width = std::max(2, int(size.x() / step)), height = std::max(2, int(size.y() / step));

  photo.image.color = Image<Vec3>(width, height, Vec3::Zero());
  photo.coverage = Image<float>(width, height);
  photo.camera.lens = {.width = width,
                       .height = height,
                       .fx = lens.fx / step,
                       .fy = lens.fy / step,
                       .cx = (lens.cx + 0.5f - corner.x()) / step - 0.5f,
                       .cy = (lens.cy + 0.5f - corner.y()) / step - 0.5f,
                       .distortion = lens.distortion};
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
