#include "segmentation/background_model.hpp"

#include <algorithm>
#include <vrecon/depth/depth_map.hpp>

#include "core/statistics.hpp"

namespace vrecon {
namespace {

/// Undoing a lens is slow and its result smooth, so it is done at every fourth pixel.
Image<Vec2> rays_of(const Lens& lens) {
  constexpr int kStep = 4;
  Image<Vec2> coarse(lens.width / kStep + 2, lens.height / kStep + 2, Vec2::Zero());
  for (int y = 0; y < coarse.height; ++y) {
    for (int x = 0; x < coarse.width; ++x) coarse(x, y) = lens.ray(float(kStep * x), float(kStep * y)).head<2>();
  }
  Image<Vec2> rays(lens.width, lens.height, Vec2::Zero());
  for (int y = 0; y < rays.height; ++y) {
    for (int x = 0; x < rays.width; ++x) rays(x, y) = bilinear(coarse, float(x) / kStep, float(y) / kStep);
  }
  return rays;
}

/// Raises `free_m` to the depth up to which this image shows empty space. That is the least depth among a pixel and its
/// neighbours, since outlines flicker. Where none of them has a depth, nothing was within the camera's reach.
void add_free_space(const Image<float>& depth_m, float reach_m, Image<float>& free_m) {
  for (int y = 1; y + 1 < depth_m.height; ++y) {
    for (int x = 1; x + 1 < depth_m.width; ++x) {
      float nearest_m = kFar;
      for (int v = y - 1; v <= y + 1; ++v) {
        for (int u = x - 1; u <= x + 1; ++u)
          nearest_m = depth_m(u, v) > 0 ? std::min(nearest_m, depth_m(u, v)) : nearest_m;
      }
      const bool is_at_a_hole = nearest_m < kFar && depth_m(x, y) == 0;
      if (!is_at_a_hole) free_m(x, y) = std::max(free_m(x, y), nearest_m < kFar ? nearest_m : reach_m);
    }
  }
}

/// Returns the depth within which the camera can be trusted to measure what is there.
float find_reach_m(std::span<const MarkedView* const> views) {
  constexpr float kFarShare = 0.9f, kSafeShare = 0.85f;
  std::vector<float> depths_m = {0};
  for (const MarkedView* view : views)
    std::ranges::copy_if(view->depth_m.pixels, std::back_inserter(depths_m), [](float z) { return z > 0; });
  return kSafeShare * quantile(depths_m, kFarShare);
}

}  // namespace

BackgroundModel::BackgroundModel(const Camera& camera, const Vec3& up, std::vector<RoomPlane> planes,
                                 const std::optional<Plane>& world_floor, Image<std::uint16_t> empty_room)
    : depth_unit_m_(camera.depth_unit_m),
      leveller_(camera.depth, camera.world_from_depth.linear().transpose() * up),
      rays_(rays_of(camera.depth)),
      planes_m_(rays_.width, rays_.height, kFar),
      empty_room_(std::move(empty_room)),
      returns_(rays_.width, rays_.height) {
  cut_planes(camera, std::move(planes), world_floor);
  if (!empty_room_.empty()) learn_returns(empty_room_, {rays_.width, rays_.height});
}

void BackgroundModel::cut_planes(const Camera& camera, std::vector<RoomPlane> planes,
                                 const std::optional<Plane>& world_floor) {
  // The floor is cut as closely as its noise allows, so that feet stay. Walls have skirting boards and sockets.
  constexpr float kFloorClearanceM = 0.006f, kWallClearanceM = 0.04f, kNoiseSigmas = 3;
  const RoomPlane* floor = nullptr;
  if (world_floor) {
    const Pose& pose = camera.world_from_depth;
    const Plane expected(Vec3(pose.linear().transpose() * world_floor->normal()),
                         world_floor->signedDistance(pose.translation()));
    floor = find_floor(planes, expected.normal());
    // A camera that sees too little floor to find it uses the others', with room for an error in its pose.
    if (floor == nullptr && expected.offset() > kNearestPlaneM)
      floor = &planes.emplace_back(RoomPlane{.plane = expected, .noise_m = kFloorClearanceM});
  }
  for (const RoomPlane& plane : planes) {
    const float clearance_m =
        std::max(&plane == floor ? kFloorClearanceM : kWallClearanceM, kNoiseSigmas * plane.noise_m);
    const float distance_m = plane.plane.offset() - clearance_m;
    const Vec3 toward = -plane.plane.normal();
    for (std::size_t i = 0; i < rays_.pixels.size(); ++i) {
      const float approach = toward.dot(rays_.pixels[i].homogeneous());
      if (approach * planes_m_.pixels[i] > distance_m) planes_m_.pixels[i] = distance_m / approach;
    }
  }
}

void BackgroundModel::learn_motion(std::span<const MarkedView* const> views) {
  const Image<int>& sources = leveller_.sources();
  free_m_ = {sources.width, sources.height};
  steady_ = {free_m_, free_m_};
  const float reach_m = find_reach_m(views);
  for (const MarkedView* view : views) add_free_space(view->depth_m, reach_m, free_m_);
  if (!empty_room_.empty()) add_free_space(leveller_.level(empty_room_, depth_unit_m_).depth_m, reach_m, free_m_);

  // A pixel is steady if most images have its farthest depth. In the others, something passes in front of it.
  for (std::size_t i = 0; i < sources.pixels.size(); ++i) {
    float farthest_m = 0, sum = 0;
    for (const MarkedView* view : views) farthest_m = std::max(farthest_m, view->depth_m.pixels[i]);
    std::size_t count = 0;
    for (const MarkedView* view : views) {
      if (view->depth_m.pixels[i] < farthest_m - depth_tolerance_m(farthest_m)) continue;
      sum += view->log_odds.pixels[i];
      ++count;
    }
    if (count < 2 || 2 * count <= views.size()) continue;
    steady_.depth_m.pixels[i] = farthest_m;
    steady_.log_odds.pixels[i] = sum / float(count);
  }
}

std::optional<float> BackgroundModel::steady_log_odds(int level_pixel, float depth_m) const {
  if (steady_.depth_m.empty() || std::abs(depth_m - steady_.depth_m.pixels[level_pixel]) > depth_tolerance_m(depth_m))
    return std::nullopt;
  return steady_.log_odds.pixels[level_pixel];
}

void BackgroundModel::learn_people(const MarkedView& view, const Image<std::uint8_t>& mask) {
  constexpr float kKnownPersonLogOdds = 3;
  for (int pixel = 0; pixel < std::ssize(view.depth_m.pixels); ++pixel) {
    const float z = view.depth_m.pixels[pixel];
    // What PersonNet never took for a person, such as a thing that somebody only touched, stays as it is.
    if (z == 0 || steady_log_odds(pixel, z).value_or(0) <= 0 || mask.pixels[leveller_.sources().pixels[pixel]] == 0)
      continue;
    steady_.log_odds.pixels[pixel] = std::max(steady_.log_odds.pixels[pixel], kKnownPersonLogOdds);
  }
}

void BackgroundModel::learn_returns(const Image<std::uint16_t>& depth, const Image<std::uint8_t>& mask) {
  // A hole may be a subject's hair, so it counts for less than a return.
  constexpr int kReturnVotes = 2, kHoleVotes = -1, kMostVotes = 100;
  for (std::size_t i = 0; i < depth.pixels.size(); ++i) {
    const int votes = mask.pixels[i] != 0 ? 0 : (depth.pixels[i] != 0 ? kReturnVotes : kHoleVotes);
    returns_.pixels[i] = std::int8_t(std::clamp(returns_.pixels[i] + votes, -kMostVotes, kMostVotes));
  }
}

}  // namespace vrecon
