#include "specular/frontier.hpp"

#include <Eigen/Cholesky>
#include <numeric>
#include <optional>

#include "core/statistics.hpp"
#include "specular/outline.hpp"

namespace vrecon::specular {
namespace {

struct OutlineRay {
  Vec3 direction;  // In the camera's axes.
  bool at_border;  // The object runs out of the photo here.
};
using Outlines = std::vector<std::vector<OutlineRay>>;

Outlines outlines_of(const Scene& scene) {
  Outlines outlines;
  for (const View& view : scene.views) {
    const Lens& lens = view.viewpoint.lens;
    const Eigen::AlignedBox2f inner(Vec2(2, 2), Vec2(float(lens.width - 3), float(lens.height - 3)));
    std::vector<OutlineRay>& rays = outlines.emplace_back();
    for (const Vec2& p : trace_outline(view.inside_px))
      rays.push_back({lens.ray(p.x(), p.y()).normalized(), !inner.contains(p)});
  }
  return outlines;
}

/// The outline's ray that leans furthest to `side`, seen along the line between two cameras. There is none if that
/// line passes through the object, or the object leaves the photo there.
std::optional<Vec3> outermost(const Viewpoint& viewpoint, const std::vector<OutlineRay>& rays, const Vec3& ahead,
                              const Vec3& side) {
  const Vec3 local_ahead = viewpoint.rotation * ahead, local_side = viewpoint.rotation * side;
  const OutlineRay* best = nullptr;
  float furthest = -std::numeric_limits<float>::infinity();
  for (const OutlineRay& ray : rays) {
    const float forward = ray.direction.dot(local_ahead);
    if (forward < 0.05f) return std::nullopt;
    if (const float lean = ray.direction.dot(local_side) / forward; lean > furthest) {
      furthest = lean;
      best = &ray;
    }
  }
  if (best == nullptr || best->at_border) return std::nullopt;
  return viewpoint.rotation.transpose() * best->direction;
}

std::vector<FrontierPoint> find_points(const Scene& scene, const Outlines& outlines) {
  std::vector<FrontierPoint> points;
  for (int a = 0; a < std::ssize(scene.views); ++a) {
    for (int b = 0; b < a; ++b) {
      const Viewpoint &first = scene.views[a].viewpoint, &second = scene.views[b].viewpoint;
      const Vec3 baseline = second.center_m - first.center_m, along = baseline.normalized();
      const Vec3 ahead = (along * along.dot(first.center_m) - first.center_m).normalized();
      for (const Vec3& side : {along.cross(ahead), ahead.cross(along)}) {
        const auto p = outermost(first, outlines[a], ahead, side), q = outermost(second, outlines[b], ahead, side);
        if (!p || !q || std::abs(p->dot(*q)) > 0.99f) continue;
        const Vec3 across = p->cross(*q);
        const Vec3 on_first = first.center_m + *p * (baseline.cross(*q).dot(across) / across.squaredNorm());
        const Vec3 on_second = second.center_m + *q * (baseline.cross(*p).dot(across) / across.squaredNorm());
        if (on_first.norm() > scene.radius) continue;
        points.push_back({{a, b}, {on_first, on_second}, across.normalized() * std::copysign(1.0f, across.dot(side))});
      }
    }
  }
  return points;
}

/// A robust standard deviation.
float typical_gap(const std::vector<FrontierPoint>& points) {
  std::vector<float> gaps(points.size());
  std::ranges::transform(points, gaps.begin(), [](const FrontierPoint& point) { return std::abs(point.gap()); });
  return gaps.empty() ? 0 : 1.48f * quantile(gaps, 0.5f);
}

/// The unknowns of a view are a turn and a step forward, both as far as they move a point at the camera's distance.
constexpr int kUnknowns = 4;

void correct(Viewpoint& viewpoint, const Eigen::Vector4f& change) {
  const Vec3 turn = change.head<3>() / viewpoint.center_m.norm();
  viewpoint.center_m -= change.w() * viewpoint.center_m.normalized();
  viewpoint.rotation *= Eigen::AngleAxisf(-turn.norm(), turn.normalized()).toRotationMatrix();
}

/// One step of Gauss-Newton, drawn toward no correction at all. The last unknown is the masks' margin, which would
/// otherwise pass for steps forward.
Eigen::VectorXd solve_step(const Scene& scene, const std::vector<FrontierPoint>& points,
                           const Eigen::VectorXd& so_far) {
  constexpr double kLikelyChange = 1.5;
  const float noise = std::max(typical_gap(points), 0.1f);
  const Eigen::Index margin = so_far.size() - 1;
  Eigen::MatrixXd normal = Eigen::MatrixXd::Identity(so_far.size(), so_far.size()) / (kLikelyChange * kLikelyChange);
  Eigen::VectorXd pull = -normal * so_far;
  for (const FrontierPoint& point : points) {
    std::array<Eigen::Index, 2 * kUnknowns + 1> unknowns{};
    Eigen::Vector<float, 2 * kUnknowns + 1> slope = Eigen::Vector<float, 2 * kUnknowns + 1>::Zero();
    for (int i = 0; i < 2; ++i) {
      const Viewpoint& viewpoint = scene.views[point.views[i]].viewpoint;
      const Vec3 ray = point.touches[i] - viewpoint.center_m;
      const float sign = i == 0 ? 1 : -1, distance = viewpoint.center_m.norm();
      slope.segment<kUnknowns>(kUnknowns * i) << sign * ray.cross(point.normal) / distance,
          -sign * viewpoint.center_m.dot(point.normal) / distance;
      slope[2 * kUnknowns] -= sign * ray.norm() / viewpoint.lens.fx;
      std::iota(&unknowns[kUnknowns * i], &unknowns[kUnknowns * (i + 1)], kUnknowns * point.views[i]);
    }
    unknowns.back() = margin;
    const double gap = point.gap() + slope[2 * kUnknowns] * so_far[margin],
                 weight = 1 / (square(noise) + gap * gap / 4);
    normal(unknowns, unknowns) += weight * (slope * slope.transpose()).cast<double>();
    pull(unknowns) -= weight * gap * slope.cast<double>();
  }
  return normal.ldlt().solve(pull);
}

}  // namespace

std::vector<FrontierPoint> find_frontier_points(const Scene& scene) { return find_points(scene, outlines_of(scene)); }

float refine_poses(Scene& scene) {
  const Outlines outlines = outlines_of(scene);
  std::vector<FrontierPoint> points = find_points(scene, outlines);
  const auto count = std::ssize(scene.views);
  if (std::ssize(points) < 3 * kUnknowns * count) return 0;
  const float before = typical_gap(points);
  std::vector<Viewpoint> given(count);
  std::ranges::transform(scene.views, given.begin(), &View::viewpoint);

  Eigen::VectorXd changes = Eigen::VectorXd::Zero(kUnknowns * count + 1);
  for (int step = 0; step < 6; ++step) {
    changes += solve_step(scene, points, changes);
    for (int i = 0; i < count; ++i) {
      correct(scene.views[i].viewpoint = given[i], changes.segment<kUnknowns>(kUnknowns * i).cast<float>());
    }
    points = find_points(scene, outlines);
  }
  // Pixels and the rounding of a mask's corners alone leave gaps that a few tenths of a pixel would close. Of those
  // that wandering outlines leave, wrong poses can close 40%.
  const bool explained = typical_gap(points) < std::min(0.5f * before, before - 0.25f);
  float turns = 0;
  for (int i = 0; i < count; ++i) {
    if (!explained) scene.views[i].viewpoint = given[i];
    turns += square(float(changes.segment<3>(kUnknowns * i).norm()) / given[i].center_m.norm());
  }
  return explained ? std::sqrt(turns / float(count)) : 0;
}

}  // namespace vrecon::specular
