#include "core/statistics.hpp"
#include "segmentation/masks.hpp"

namespace vrecon {
namespace {

using Window = Eigen::AlignedBox2i;
using Pixel = std::pair<int, int>;

/// A hole where the room gives a depth may be as large as a pair of trousers.
constexpr float kLargestChangedHoleM2 = 0.4f;

/// One that is only dark may be a doorway behind the subject. So it must either be no larger than a head, with the
/// subject along some of its rim, or have the subject along most of it.
constexpr float kHeadSizeM = 0.32f, kHeadRimShare = 0.25f, kEnclosedRimShare = 0.75f;

/// A hole between the subject and the measured room, where the subject never moves away, may be as large as a head.
constexpr float kLargestEnclosedHoleM2 = 0.04f, kBorderingRimShare = 0.35f;

/// But if this share of the subject's surroundings gives no depth, such a hole is likelier a gap between limbs, unless
/// it is as small as a reflection.
constexpr float kOpenSpaceShare = 0.25f, kLargestGlintM2 = 0.002f;

void add_points_from_elsewhere(View& view, const Camera& camera, std::span<const Vec3> points_m) {
  const Viewpoint viewpoint = camera.depth_viewpoint();
  for (const Vec3& point_m : points_m) {
    const Vec3 seen = viewpoint.project(point_m);
    const int x = round_int(seen.x()), y = round_int(seen.y());
    if (seen.z() > 0 && view.depth(x, y) == 0) view.mask(x, y) = kSubject;
  }
}

/// Finds the holes that touch a subject, and adds those that there is evidence for.
class HoleFinder {
 public:
  HoleFinder(View& view, const Image<Rgb>& photo, const Camera& camera, const BackgroundModel& background,
             const Window& window)
      : view_(view),
        photo_(photo),
        camera_(camera),
        background_(background),
        photo_viewpoint_(camera.color_lens(), camera.color_from_depth.inverse()),
        visited_(view.mask.width, view.mask.height) {
    adapt_thresholds(window);
  }

  /// Judges the holes beside these measured pixels of the subject. The stronger kinds of evidence go first over all of
  /// them, since a pixel is judged only once, and dark hair may hang together with all the out-of-range room behind it.
  void grow_from(std::span<const Pixel> rim) {
    for (const auto& [x, y] : rim) {
      flood(x, y, [&](int u, int v) { return !is_out_of_range(u, v); });
      if (hole_area_m2(x, y) < kLargestChangedHoleM2) add_hole();
    }
    for (const auto& [x, y] : rim) {
      const float z = depth_m(x, y);
      flood(x, y, [&](int u, int v) { return is_out_of_range(u, v) && brightness(u, v, z) < dark_level_; });
      if (hole_.empty() || hole_area_m2(x, y) >= kLargestChangedHoleM2) continue;
      Window extent;
      for (const auto& [u, v] : hole_) extent.extend(Eigen::Vector2i(u, v));
      const bool is_small = float(extent.sizes().maxCoeff()) * z / camera_.depth.fx < kHeadSizeM;
      if (rim_share_of_subject() > (is_small ? kHeadRimShare : kEnclosedRimShare)) add_hole();
    }
    for (const auto& [x, y] : rim) {
      if (flood_small_hole(x, y) && rim_share_of_subject() > kBorderingRimShare) add_hole();
    }
  }

 private:
  /// The values of `visited_`, which is 0 at first.
  static constexpr std::uint8_t kVisited = 1, kInHole = 2, kTooLarge = 3;

  float depth_m(int x, int y) const { return float(view_.depth(x, y)) * camera_.depth_unit_m; }

  /// Returns the area of the present hole, if it lies at the depth of this pixel.
  float hole_area_m2(int x, int y) const { return float(hole_.size()) * square(depth_m(x, y) / camera_.depth.fx); }

  static std::array<Pixel, 4> neighbours_of(int x, int y) { return {{{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}}}; }

  bool is_out_of_range(int x, int y) const { return !background_.returns_depth(y * view_.mask.width + x); }

  /// Returns the photo's brightness where a pixel would be if it had this depth, or 255 outside the photo.
  float brightness(int x, int y, float z) const {
    if (photo_.empty()) return 255;
    const Vec3 seen = photo_viewpoint_.project(z * background_.rays()(x, y).homogeneous());
    return seen.z() > 0 ? to_vec(photo_(round_int(seen.x()), round_int(seen.y()))).mean() : 255;
  }

  /// Sets the limits on a hole's brightness and size from the out-of-range room around the subject. A hole counts as
  /// dark if it is clearly darker than that room.
  void adapt_thresholds(const Window& window) {
    constexpr float kFarRoomM = 5, kLightestDark = 115, kDarkShare = 0.72f;
    constexpr int kStepPx = 6;
    std::vector<float> levels = {255};
    float surroundings = 0;
    for (int y = window.min().y(); y <= window.max().y(); y += kStepPx) {
      for (int x = window.min().x(); x <= window.max().x(); x += kStepPx) {
        surroundings += float(view_.mask(x, y) == 0);
        if (view_.depth(x, y) == 0 && is_out_of_range(x, y)) levels.push_back(brightness(x, y, kFarRoomM));
      }
    }
    dark_level_ = std::min(kDarkShare * quantile(levels, 0.5f), kLightestDark);
    const bool is_open_space = float(levels.size()) > kOpenSpaceShare * surroundings;
    largest_enclosed_m2_ = is_open_space ? kLargestGlintM2 : kLargestEnclosedHoleM2;
  }

  /// Sets `hole_` to the unmeasured pixels that pass `test`, hang together with this pixel, and are in no earlier hole.
  template <class Test>
  void flood(int x, int y, const Test& test) {
    hole_.clear();
    const auto add_neighbours = [&](Pixel pixel) {
      for (const auto& [u, v] : neighbours_of(pixel.first, pixel.second)) {
        if (!visited_.contains(u, v) || view_.depth(u, v) != 0 || visited_(u, v) != 0 || !test(u, v)) continue;
        visited_(u, v) = kVisited;
        hole_.emplace_back(u, v);
      }
    };
    add_neighbours({x, y});
    for (std::size_t next = 0; next < hole_.size();) add_neighbours(hole_[next++]);
  }

  /// Floods the out-of-range pixels beside a pixel, and returns whether they are few enough to be enclosed. The far
  /// room may fill most of the image, so it gives up at that size, or on meeting a hole that was too large.
  bool flood_small_hole(int x, int y) {
    bool is_small = true;
    flood(x, y, [&](int u, int v) {
      const auto is_too_large = [&](Pixel p) {
        return visited_.contains(p.first, p.second) && visited_(p.first, p.second) == kTooLarge;
      };
      if (!is_out_of_range(u, v)) return false;
      is_small = is_small && hole_area_m2(x, y) < largest_enclosed_m2_ &&
                 std::ranges::none_of(neighbours_of(u, v), is_too_large);
      return is_small;
    });
    if (is_small) return true;
    for (const auto& [u, v] : hole_) visited_(u, v) = kTooLarge;
    return false;
  }

  float rim_share_of_subject() {
    for (const auto& [x, y] : hole_) visited_(x, y) = kInHole;
    int rim = 0, on_subject = 0;
    for (const auto& [x, y] : hole_) {
      for (const auto& [u, v] : neighbours_of(x, y)) {
        if (!visited_.contains(u, v) || visited_(u, v) == kInHole) continue;
        ++rim;
        on_subject += int(view_.mask(u, v) != 0);
      }
    }
    return float(on_subject) / float(std::max(rim, 1));
  }

  void add_hole() {
    for (const auto& [x, y] : hole_) view_.mask(x, y) = kSubject;
  }

  View& view_;
  const Image<Rgb>& photo_;
  const Camera& camera_;
  const BackgroundModel& background_;
  Viewpoint photo_viewpoint_;
  Image<std::uint8_t> visited_;
  std::vector<Pixel> hole_;
  float dark_level_ = 0, largest_enclosed_m2_ = 0;
};

/// Adds the unmeasured pixels most of whose neighbours are in the mask.
void close_cracks(View& view, const Window& window) {
  constexpr int kLeastNeighbours = 5;
  const Image<std::uint8_t> before = view.mask;
  for (int y = std::max(window.min().y(), 1); y <= std::min(window.max().y(), before.height - 2); ++y) {
    for (int x = std::max(window.min().x(), 1); x <= std::min(window.max().x(), before.width - 2); ++x) {
      if (view.depth(x, y) != 0 || before(x, y) != 0) continue;
      int sum = 0;
      for (int v = y - 1; v <= y + 1; ++v) sum += before(x - 1, v) + before(x, v) + before(x + 1, v);
      if (sum >= kLeastNeighbours * kSubject) view.mask(x, y) = kSubject;
    }
  }
}

}  // namespace

void add_holes_to_mask(View& view, const Image<Rgb>& photo, const Camera& camera, const BackgroundModel& background,
                       std::span<const Vec3> elsewhere_m) {
  constexpr int kCrackPasses = 2;
  add_points_from_elsewhere(view, camera, elsewhere_m);
  Window window;
  for (int y = 0; y < view.mask.height; ++y) {
    const std::span row(&view.mask(0, y), view.mask.width);
    const auto first = std::ranges::find(row, kSubject);
    if (first == row.end()) continue;
    window.extend(Eigen::Vector2i(first - row.begin(), y));
    window.extend(Eigen::Vector2i(row.rend() - std::ranges::find(row.rbegin(), row.rend(), kSubject) - 1, y));
  }
  std::vector<Pixel> rim;
  const Window inner =
      window.intersection({Eigen::Vector2i(1, 1), Eigen::Vector2i(view.mask.width - 2, view.mask.height - 2)});
  for (int y = inner.min().y(); y <= inner.max().y(); ++y) {
    for (int x = inner.min().x(); x <= inner.max().x(); ++x) {
      if (view.mask(x, y) == 0 || view.depth(x, y) == 0) continue;
      if (std::min({view.depth(x - 1, y), view.depth(x + 1, y), view.depth(x, y - 1), view.depth(x, y + 1)}) == 0)
        rim.emplace_back(x, y);
    }
  }
  HoleFinder(view, photo, camera, background, window).grow_from(rim);
  for (int pass = 0; pass < kCrackPasses; ++pass) close_cracks(view, window);
}

}  // namespace vrecon
