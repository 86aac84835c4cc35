#include <algorithm>
#include <bit>

#include "core/statistics.hpp"
#include "specular/rendering/mirror.hpp"
#include "specular/silhouettes/outline.hpp"
#include "specular/silhouettes/view_corrections.hpp"

namespace vrecon::specular {
namespace {

/// Masks and poses may be off by this share of Views::radius, and by at least this many pixels, without being wrong.
constexpr float kToleranceRadii = 0.012f;
constexpr float kMinTolerancePx = 3;

/// Returns the smallest set of masks that leave out some point of a ray, or nothing if no such set has at most
/// `max_count` of them.
std::optional<ViewSet> fewest_dissenters(const Views& views, const Vec3& origin, const Vec3& ray, float tolerance,
                                         int max_count) {
  const Vec3 middle = origin - origin.dot(ray) * ray;
  const int steps = int(views.radius / tolerance);
  std::optional<ViewSet> fewest;
  // The points are tried from the middle outward, where the object most likely is.
  for (int step = 0; step < 2 * steps && fewest != ViewSet{0}; ++step) {
    const int steps_out = step % 2 == 0 ? step / 2 : -(step + 1) / 2;
    const Vec3 point = middle + float(steps_out) * tolerance * ray;
    ViewSet dissenters = 0;
    for (std::size_t i = 0; i < views.of_object.size() && std::popcount(dissenters) <= max_count; ++i) {
      if (views.of_object[i].distance_inside_cone(point) < -tolerance) dissenters |= ViewSet{1} << i;
    }
    if (std::popcount(dissenters) > max_count) continue;
    fewest = dissenters;
    max_count = std::popcount(dissenters) - 1;
  }
  return fewest;
}

/// Returns, for each mask, the share of this view's outline that accuses it.
Eigen::VectorXf accusations_by(const Views& views, const MaskedView& view, int max_dissenters) {
  constexpr std::size_t kRays = 150;
  const float tolerance = std::max(kMinTolerancePx, kToleranceRadii * views.radius);
  const std::vector<Vec2> outline = trace_outline(view.inside_px);
  const std::size_t count = std::min(kRays, outline.size());
  Eigen::VectorXf shares = Eigen::VectorXf::Zero(std::ssize(views.of_object));
  for (std::size_t i = 0; i < count; ++i) {
    const Vec2& point = outline[i * outline.size() / count];
    const Vec3 ray = view.viewpoint.ray(point.x(), point.y()).normalized();
    const ViewSet accused =
        fewest_dissenters(views, view.viewpoint.center_m, ray, tolerance, max_dissenters).value_or(0);
    for (ViewSet rest = accused; rest != 0; rest &= rest - 1) {
      shares[std::countr_zero(rest)] += 1 / float(std::popcount(accused) * count);
    }
  }
  return shares;
}

/// Returns the view whose mask is clearly more accused than is usual among these masks, if there is one.
std::optional<int> find_outvoted(const Views& views, int max_dissenters) {
  constexpr int kIgnoredAccusers = 2;  // A stray mark in one or two masks convicts nobody.
  constexpr float kMinShare = 0.003f;  // On average, at least this share of the other outlines must accuse it.
  constexpr float kPerMedianShare = 4;
  const auto count = std::ssize(views.of_object);
  Eigen::MatrixXf shares(count, count);
  parallel_for(count,
               [&](std::int64_t i) { shares.row(i) = accusations_by(views, views.of_object[i], max_dissenters); });
  std::vector<float> mean_shares;
  for (Eigen::Index accused = 0; accused < count; ++accused) {
    std::ranges::sort(std::span(&shares(0, accused), count));
    mean_shares.push_back(shares.col(accused).head(count - kIgnoredAccusers).mean());
  }
  const auto worst = int(std::ranges::max_element(mean_shares) - mean_shares.begin());
  const float worst_share = mean_shares[worst];
  if (worst_share < kMinShare + kPerMedianShare * quantile(mean_shares, 0.5f)) return std::nullopt;
  return worst;
}

}  // namespace

std::vector<std::string> remove_outvoted_views(Views& views) {
  constexpr int kViewsPerDissenter = 4;  // At most a quarter of the masks can be outvoted.
  std::vector<std::string> names;
  for (int allowed = int(views.of_object.size()) / kViewsPerDissenter; allowed > 0; --allowed) {
    const std::optional<int> outvoted = find_outvoted(views, allowed);
    if (!outvoted) break;
    names.push_back(views.of_object[*outvoted].photo->camera.name);
    views.of_object.erase(views.of_object.begin() + *outvoted);
  }
  std::erase_if(views.of_room, [&](const MaskedView& view) {
    const bool faces_object = view.viewpoint.project(Vec3::Zero()).z() > 0;
    if (faces_object) names.push_back(view.photo->camera.name);
    return faces_object;
  });
  return names;
}

}  // namespace vrecon::specular
