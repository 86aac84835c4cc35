#include "core/statistics.hpp"
#include "segmentation/foreground_components.hpp"

namespace vrecon {
namespace {

using Window = Eigen::AlignedBox2i;

/// Something that is no subject stands in this pixel, nearer than `limit_m`, in front of a subject.
void hide(View& view, const Camera& camera, int x, int y, float limit_m) {
  constexpr float kUnseenM = 0.04f;  // The subject may go on this far beyond what other cameras measured.
  // The colour camera, standing to one side, loses a little more of it.
  const float parallax = camera.color_from_depth.translation().norm() *
                         (1 / (float(view.depth(x, y)) * camera.depth_unit_m) - 1 / limit_m);
  const int reach = 1 + int(std::min(camera.depth.fx * std::max(kUnseenM / limit_m, 1.5f * parallax), 40.0f));
  if (view.hidden.empty()) view.hidden = {view.mask.width, view.mask.height};
  for (int v = std::max(y - reach, 0); v <= std::min(y + reach, view.mask.height - 1); ++v) {
    for (int u = std::max(x - reach, 0); u <= std::min(x + reach, view.mask.width - 1); ++u) {
      view.hidden(u, v) = 255;
    }
  }
}

void add_points_from_elsewhere(View& view, const Camera& camera, std::span<const Vec3> points_m) {
  constexpr float kBehindM = 0.06f;
  const Viewpoint viewpoint = camera.depth_viewpoint();
  float limit_m = 0;
  for (const Vec3& point_m : points_m) {
    const Vec3 seen = viewpoint.project(point_m);
    const int x = round_int(seen.x()), y = round_int(seen.y());
    if (seen.z() == 0 || view.mask(x, y) != 0) continue;
    if (view.depth(x, y) == 0) {
      view.mask(x, y) = 255;
    } else if (float(view.depth(x, y)) * camera.depth_unit_m < seen.z() - kBehindM) {
      hide(view, camera, x, y, seen.z() - kBehindM);
      limit_m = std::max(limit_m, seen.z() - kBehindM);
    }
  }
  for (std::size_t i = 0; i < view.hidden.pixels.size(); ++i) {
    if (view.hidden.pixels[i] == 0 || view.mask.pixels[i] != 0 || view.depth.pixels[i] == 0 ||
        float(view.depth.pixels[i]) * camera.depth_unit_m > limit_m)
      continue;
    view.mask.pixels[i] = 255;
    view.depth.pixels[i] = 0;
  }
}

/// Finds holes in the depth that touch a subject and are part of it: the room would have answered there, or the photo
/// shows something too dark to answer.
class HoleFinder {
 public:
  HoleFinder(View& view, const Camera& camera, const BackgroundModel& backdrop)
      : view_(view),
        camera_(camera),
        backdrop_(backdrop),
        color_(camera.color_lens(), camera.color_from_depth.inverse()),
        visited_(view.mask.width, view.mask.height) {}

  /// Dark is clearly darker than the rest of what gives no depth around the subject, which is the far room.
  void judge_light(const Window& window) {
    constexpr float kFarM = 5, kLightest = 115;
    std::vector<float> levels = {255};
    for (int y = window.min().y(); y <= window.max().y(); y += 6) {
      for (int x = window.min().x(); x <= window.max().x(); x += 6) {
        if (view_.depth(x, y) == 0 && backdrop_.answers(x, y) == 0) levels.push_back(brightness(x, y, kFarM));
      }
    }
    dark_ = std::min(0.72f * quantile(levels, 0.5f), kLightest);
  }

  void grow_from(int x, int y) {
    constexpr float kLargestM2 = 0.4f;  // Larger than a pair of trousers: a window, or a black curtain.
    const float z = float(view_.depth(x, y)) * camera_.depth_unit_m;
    hole_.clear();
    add_neighbours({x, y}, z);
    for (std::size_t next = 0; next < hole_.size();) add_neighbours(hole_[next++], z);
    if (float(hole_.size()) * square(z / camera_.depth.fx) > kLargestM2) return;
    for (const auto& [u, v] : hole_) view_.mask(u, v) = 255;
  }

 private:
  using Pixel = std::pair<int, int>;

  /// Of the photo, where a pixel would be if it had this depth; 255 outside the photo.
  float brightness(int x, int y, float z) const {
    const Vec3 seen = color_.project(z * backdrop_.rays(x, y).homogeneous());
    return seen.z() > 0 && !view_.color.empty() ? to_vec(view_.color(round_int(seen.x()), round_int(seen.y()))).mean()
                                                : 255;
  }

  void add_neighbours(Pixel pixel, float z) {
    const auto [x, y] = pixel;
    for (const auto& [u, v] : {Pixel{x - 1, y}, Pixel{x + 1, y}, Pixel{x, y - 1}, Pixel{x, y + 1}}) {
      if (!visited_.contains(u, v) || view_.depth(u, v) != 0 || visited_(u, v) != 0) continue;
      visited_(u, v) = 1;
      if (backdrop_.answers(u, v) != 0 || brightness(u, v, z) < dark_) hole_.emplace_back(u, v);
    }
  }

  View& view_;
  const Camera& camera_;
  const BackgroundModel& backdrop_;
  Viewpoint color_;
  Image<std::uint8_t> visited_;
  std::vector<Pixel> hole_;
  float dark_ = 0;
};

/// Adds the unmeasured pixels most of whose neighbours are in the mask.
void close_cracks(View& view, const Window& window) {
  const Image<std::uint8_t> before = view.mask;
  for (int y = std::max(window.min().y(), 1); y <= std::min(window.max().y(), before.height - 2); ++y) {
    for (int x = std::max(window.min().x(), 1); x <= std::min(window.max().x(), before.width - 2); ++x) {
      if (view.depth(x, y) != 0 || before(x, y) != 0) continue;
      int sum = 0;
      for (int i = 0; i < 9; ++i) sum += before(x + i % 3 - 1, y + i / 3 - 1);
      if (sum >= 5 * 255) view.mask(x, y) = 255;
    }
  }
}

}  // namespace

void complete_mask(View& view, const Camera& camera, const BackgroundModel& backdrop,
                   std::span<const Vec3> elsewhere_m) {
  add_points_from_elsewhere(view, camera, elsewhere_m);
  Window window;
  for (int y = 0; y < view.mask.height; ++y) {
    for (int x = 0; x < view.mask.width; ++x) {
      if (view.mask(x, y) != 0) window.extend(Eigen::Vector2i(x, y));
    }
  }
  HoleFinder holes(view, camera, backdrop);
  holes.judge_light(window);
  for (int y = window.min().y(); y <= window.max().y(); ++y) {
    for (int x = window.min().x(); x <= window.max().x(); ++x) {
      if (view.mask(x, y) != 0 && view.depth(x, y) != 0) holes.grow_from(x, y);
    }
  }
  for (int pass = 0; pass < 2; ++pass) close_cracks(view, window);
}

}  // namespace vrecon
