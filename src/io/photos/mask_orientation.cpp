#include <opencv2/imgproc.hpp>

#include "io/photos/photo_file.hpp"

namespace vrecon {
namespace {

/// Edges are compared in images whose longer side is this long, so that an outline may be off by 1% of that.
constexpr int kEdgeImageSidePx = 400;
constexpr double kOutlineBlurPx = 1.5;

/// An edge counts half when the square root of the light changes by this much from pixel to pixel. Far stronger edges
/// count no more than one, so that a few highlights do not decide.
constexpr float kFaintEdgePerPx = 0.01f;

/// Undoes what a viewer does to the stored pixels: it mirrors them, and then exchanges rows and columns.
Image<std::uint8_t> turned_back(const Image<std::uint8_t>& shown, int orientation) {
  const auto is_one_of = [&](int a, int b, int c, int d) {
    return orientation == a || orientation == b || orientation == c || orientation == d;
  };
  const bool mirrors_x = is_one_of(2, 3, 7, 8), mirrors_y = is_one_of(3, 4, 6, 7), transposes = is_one_of(5, 6, 7, 8);
  Image<std::uint8_t> stored(transposes ? shown.height : shown.width, transposes ? shown.width : shown.height);
  for (int y = 0; y < stored.height; ++y) {
    for (int x = 0; x < stored.width; ++x) {
      const int u = mirrors_x ? stored.width - 1 - x : x, v = mirrors_y ? stored.height - 1 - y : y;
      stored(x, y) = transposes ? shown(v, u) : shown(u, v);
    }
  }
  return stored;
}

template <class T>
cv::Mat edge_image(const Image<T>& image, int type) {
  const double scale = std::min(1.0, double(kEdgeImageSidePx) / std::max(image.width, image.height));
  const cv::Size size(int(std::ceil(scale * image.width)), int(std::ceil(scale * image.height)));
  cv::Mat small;
  cv::resize(cv::Mat(image.height, image.width, type, const_cast<T*>(image.pixels.data())), small, size, 0, 0,
             cv::INTER_AREA);
  small.convertTo(small, CV_32F);
  return small;
}

/// Returns the mean of cos(2 a) along the mask's outline, where a is the angle between the outline and the photo's
/// edge there. It is near 0 for an outline in the wrong place. The edges' strength would mislead, since the strongest
/// ones lie inside a mirror.
double edge_alignment(const Image<std::uint8_t>& mask, const cv::Mat_<cv::Vec3f>& photo) {
  cv::Mat_<float> soft;
  cv::GaussianBlur(edge_image(mask, CV_8UC1), soft, {}, kOutlineBlurPx);
  double sum = 0, length = 0;
  for (int y = 1; y + 1 < soft.rows; ++y) {
    for (int x = 1; x + 1 < soft.cols; ++x) {
      const Vec2 gradient(soft(y, x + 1) - soft(y, x - 1), soft(y + 1, x) - soft(y - 1, x));
      if (gradient.isZero()) continue;
      const Vec2 normal = gradient.normalized();
      const cv::Vec3f dx = (photo(y, x + 1) - photo(y, x - 1)) / 2, dy = (photo(y + 1, x) - photo(y - 1, x)) / 2;
      const cv::Vec3f across = normal.x() * dx + normal.y() * dy, along = normal.x() * dy - normal.y() * dx;
      const float across2 = across.dot(across), along2 = along.dot(along);
      sum += gradient.norm() * (across2 - along2) / (across2 + along2 + square(kFaintEdgePerPx));
      length += gradient.norm();
    }
  }
  return length > 0 ? sum / length : 0;
}

}  // namespace

Image<std::uint8_t> orient_mask(Image<std::uint8_t> mask, const Image<Vec3>& photo, int orientation) {
  if (orientation == 1) return mask;
  const auto fits = [&](const Image<std::uint8_t>& m) { return m.width == photo.width && m.height == photo.height; };
  Image<std::uint8_t> turned = turned_back(mask, orientation);
  if (!fits(turned)) return mask;
  if (!fits(mask)) return turned;
  cv::Mat levels;
  cv::sqrt(edge_image(photo, CV_32FC3), levels);
  if (edge_alignment(turned, levels) > edge_alignment(mask, levels)) return turned;
  return mask;
}

}  // namespace vrecon
