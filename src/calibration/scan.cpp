// Turns depth maps into the points and normals that registration matches.
#include <algorithm>
#include <vrecon/core/parallel.hpp>

#include "calibration/registration.hpp"
#include "core/statistics.hpp"
#include "depth/depth_filter.hpp"
#include "depth/occlusion.hpp"

namespace vrecon {
namespace {

// A scan has at most this many samples. The time that ICP takes is proportional to it.
constexpr int kMaxSamples = 6000;

// A pixel lies at an edge if the depth two pixels away differs from its own by this many pixel widths.
constexpr float kEdgeStepPx = 8;

// A surface is seen at a grazing angle if its normal's cosine with the direction to the camera is below this (73 deg).
constexpr float kGrazingCosine = 0.3f;

/// Fills `scan.points_m` from the depth of planes fitted around each pixel, which is less noisy than the measured one.
void unproject_smoothed(const DepthMap& map, Scan::Pixels& scan) {
  const Planes planes = guess_planes(map.depth_m, map.pixel_m);
  const Lens& lens = map.crop.viewpoint.lens;
  for (int y = 0; y < map.depth_m.height; ++y) {
    for (int x = 0; x < map.depth_m.width; ++x) {
      if (map.depth_m(x, y) > 0) scan.points_m(x, y) = planes.depth_m(x, y) * lens.ray(float(x), float(y));
    }
  }
}

/// Fills `scan.normals` by central differences of its points, and returns the indices of the pixels that got a normal.
std::vector<int> estimate_normals(Scan::Pixels& scan, float pixel_m) {
  const int width = scan.points_m.width, height = scan.points_m.height;
  const std::vector<Vec3>& points_m = scan.points_m.pixels;
  const std::array neighbour_offsets = {-2, 2, -2 * width, 2 * width};
  std::vector<int> with_normal;
  for (int i = 2 * width; i < width * (height - 2); ++i) {
    const auto is_same_surface = [&](int offset) {
      return std::abs(points_m[i + offset].z() - points_m[i].z()) < kEdgeStepPx * pixel_m;
    };
    if (points_m[i].z() == 0 || !std::ranges::all_of(neighbour_offsets, is_same_surface)) continue;
    const Vec3 normal =
        (points_m[i + width] - points_m[i - width]).cross(points_m[i + 1] - points_m[i - 1]).normalized();
    if (normal.dot(points_m[i].normalized()) > -kGrazingCosine) continue;
    scan.normals.pixels[i] = normal;
    with_normal.push_back(i);
  }
  return with_normal;
}

/// Moves the points of `pixels` back to their measured depth, and returns the median of how far that moves them along
/// their normals. Smoothing shrinks a limb, and differently from each side, so smoothed points would bias the poses.
float restore_measured_depth(const DepthMap& map, std::span<const int> pixels, Scan::Pixels& scan) {
  std::vector<float> noises_m = {0};  // The zero gives a scan without normals a median too.
  for (const int i : pixels) {
    Vec3& point_m = scan.points_m.pixels[i];
    const Vec3 change_m = point_m * (map.depth_m.pixels[i] / point_m.z() - 1);
    noises_m.push_back(std::abs(change_m.dot(scan.normals.pixels[i])));
    point_m += change_m;
  }
  return quantile(noises_m, 0.5f);
}

Scan scan_of(const DepthMap& map) {
  const int width = map.depth_m.width, height = map.depth_m.height;
  Scan scan{.camera = map.camera, .crop = map.crop};
  scan.crop.viewpoint.rotation.setIdentity();
  scan.crop.viewpoint.center_m.setZero();

  Scan::Pixels pixels{.points_m = {width, height, Vec3::Zero()},
                      .normals = {width, height, Vec3::Zero()},
                      .free_m = map.free_m.download()};
  unproject_smoothed(map, pixels);
  const std::vector<int> with_normal = estimate_normals(pixels, map.pixel_m);
  scan.noise_m = restore_measured_depth(map, with_normal, pixels);

  const std::size_t stride = 1 + with_normal.size() / kMaxSamples;
  for (std::size_t i = 0; i < with_normal.size(); i += stride)
    scan.samples.push_back({pixels.points_m.pixels[with_normal[i]], pixels.normals.pixels[with_normal[i]]});
  scan.pixels = std::make_shared<const Scan::Pixels>(std::move(pixels));
  return scan;
}

}  // namespace

Moment scan_maps(std::span<const DepthMap> maps) {
  Moment moment(maps.size());
  parallel_for(std::ssize(maps), [&](std::int64_t m) { moment[m] = scan_of(maps[m]); });
  return moment;
}

Moment scan_frame(const FrameSet& frame, const Rig& rig) { return scan_maps(prepare_with_occlusions(frame, rig)); }

}  // namespace vrecon
