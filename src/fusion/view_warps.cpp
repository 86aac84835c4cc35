#include "fusion/view_warps.hpp"

#include <Eigen/IterativeLinearSolvers>
#include <Eigen/SparseCore>
#include <vrecon/core/parallel.hpp>

namespace vrecon {
namespace {

struct WarpTerm {
  int view = 0;
  Vec2 pixel = Vec2::Zero();
  Vec3 gradient = Vec3::Zero();  ///< The residual's derivative by the warp at that pixel.
};

/// A distance that should be 0, between a point of one view and what another view measured.
struct Residual {
  std::array<WarpTerm, 2> terms;
  float distance_m = 0;
  float weight = 0;
};

class WarpedView {
 public:
  WarpedView(int index, const DepthMap& map, const ViewSurface& surface, int first_unknown)
      : index_(index),
        map_(&map),
        surface_(surface.view()),
        first_unknown_(first_unknown),
        warp_(make_warp_grid<Vec3>(map, Vec3::Zero())),
        motion_m_(map.motion_m.empty() ? warp_ : map.motion_m),
        to_subject_(Device::kCpu, map.mask.width, map.mask.height) {
    std::transform(map.mask.pixels.data(), map.mask.pixels.data() + map.mask.area(), to_subject_.pixels.data(),
                   [](std::uint8_t masked) { return masked != 0 ? 0 : kFar; });
    find_nearest_seeds(to_subject_);
  }

  Image<Vec3>& warp() { return warp_; }
  int unknown_of(int column, int row) const { return first_unknown_ + 3 * (row * warp_.width + column); }
  int unknown_of_time() const { return first_unknown_ + 3 * int(warp_.pixels.size()); }
  int unknown_count() const { return unknown_of_time() + 1 - first_unknown_; }

  // The energy's t, m and e.
  float time() const { return time_; }
  const Vec3& motion_m(int column, int row) const { return motion_m_(column, row); }
  Vec3 error_m(int column, int row) const { return warp_(column, row) - time_ * motion_m_(column, row); }

  void update(const Eigen::VectorXf& step) {
    const float later = step[unknown_of_time()];
    time_ += later;
    for (int y = 0; y < warp_.height; ++y) {
      for (int x = 0; x < warp_.width; ++x) warp_(x, y) += step.segment<3>(unknown_of(x, y)) + later * motion_m_(x, y);
    }
  }

  /// Adds the residuals of this view's surfels against another view.
  void compare_with(const WarpedView& other, const ViewAlignmentOptions& options,
                    std::vector<Residual>& residuals) const {
    const Viewpoint& viewpoint = map_->crop.viewpoint;
    for (int row = 0; row < surface_.surfels.height; ++row) {
      for (int column = row % 2; column < surface_.surfels.width; column += 2) {
        const Surfel& surfel = surface_.surfels(column, row);
        if (!surfel.valid()) continue;
        const Vec2 pixel = surfel_pixel(column, row);
        const Vec3 moved_m = surfel.point_m + displacement_m(surfel.point_m, pixel);
        const Vec3 point_m = viewpoint.center_m + viewpoint.rotation.transpose() * moved_m;
        const std::optional<Contact> contact =
            other.find_contact(point_m, viewpoint.rotation.transpose() * surfel.normal, options);
        if (!contact) continue;
        residuals.push_back({.terms = {term(surfel.point_m, pixel, contact->direction),
                                       other.term(contact->point_m, contact->pixel, -contact->direction)},
                             .distance_m = contact->distance_m,
                             .weight = contact->weight * reliability(surfel, pixel)});
      }
    }
  }

 private:
  /// What this view says about another's point.
  struct Contact {
    Vec3 point_m;    ///< In this camera's frame, before the warp.
    Vec2 pixel;      ///< Where the camera saw it.
    Vec3 direction;  ///< Along which the distance is measured, in the world.
    float distance_m = 0;
    float weight = 1;
    bool is_match = false;  ///< Otherwise it is an intrusion.
  };

  /// Returns how far the warp moves a point, in the camera's frame.
  Vec3 displacement_m(const Vec3& point_m, const Vec2& pixel) const {
    const Vec3 value = warp_at(warp_.view(), pixel.x(), pixel.y());
    return point_m.z() / map_->median_m * Vec3(value.x(), value.y(), 0) + value.z() / point_m.z() * point_m;
  }

  WarpTerm term(const Vec3& point_m, const Vec2& pixel, const Vec3& world_direction) const {
    const Vec3 direction = map_->crop.viewpoint.rotation * world_direction;
    const float sideways = point_m.z() / map_->median_m;
    return {index_, pixel, {sideways * direction.x(), sideways * direction.y(), direction.dot(point_m) / point_m.z()}};
  }

  /// Real depth is least right at edges and where the surface turns away, so such surfels count for less.
  float reliability(const Surfel& surfel, const Vec2& pixel) const {
    constexpr float kFullFacing = 0.6f;
    const float facing = -surfel.normal.dot(surfel.point_m.normalized());
    return clamp(facing / kFullFacing, 0, 1) * surface_.planes.support(round_int(pixel.x()), round_int(pixel.y()));
  }

  std::optional<Contact> find_contact(const Vec3& world_m, const Vec3& world_normal,
                                      const ViewAlignmentOptions& options) const {
    constexpr float kOpposedCosine = -0.7f, kLeastThicknessM = 0.006f, kFarBehindGaps = 2;
    const Viewpoint& viewpoint = map_->crop.viewpoint;
    const Vec3 warped_m = viewpoint.rotation * (world_m - viewpoint.center_m);
    const Vec3 rough = surface_.measured.crop.locate(warped_m);
    if (rough.z() == 0) return std::nullopt;
    // Most points lie far behind what this view sees there, even if the warp moves them.
    const float measured_m = surface_.measured.depth_m(round_int(rough.x()), round_int(rough.y()));
    if (measured_m > 0 && rough.z() - measured_m > kFarBehindGaps * options.max_gap_m) return std::nullopt;
    const Vec3 point_m = warped_m - displacement_m(warped_m, rough.head<2>());
    const Vec3 seen = surface_.measured.crop.locate(point_m);
    if (seen.z() == 0) return std::nullopt;
    Contact contact{.point_m = point_m, .pixel = seen.head<2>()};

    Vec3 direction;
    if (const Surfel own = surface_.on_ray(point_m, seen); own.valid()) {
      if (std::abs(own.point_m.z() - point_m.z()) > options.max_gap_m) return std::nullopt;
      direction = own.normal;
      contact.distance_m = direction.dot(point_m - own.point_m);
      const float cosine = direction.dot(viewpoint.rotation * world_normal);
      contact.is_match = cosine > options.min_match_cosine;
      if (!contact.is_match) {
        // The point is on another side of the body, and so must lie behind this surface.
        if (cosine < kOpposedCosine) contact.distance_m += kLeastThicknessM;
        if (contact.distance_m <= 0) return std::nullopt;
      }
      contact.weight = reliability(own, contact.pixel);
    } else {
      const int x = round_int(seen.x()), y = round_int(seen.y());
      const SeedOffset nearest(to_subject_(x, y));
      if (!nearest.found || nearest.distance_px() == 0) return std::nullopt;
      // The outline runs half a pixel beyond the last pixel of the mask.
      const Vec2 outward_px = contact.pixel - Vec2(float(x + nearest.dx), float(y + nearest.dy));
      contact.distance_m = (outward_px.norm() - 0.5f) * point_m.z() / viewpoint.lens.fx - options.outline_slack_m;
      if (contact.distance_m <= 0 || contact.distance_m > options.max_gap_m) return std::nullopt;
      const Vec2 outward = outward_px.normalized();
      direction = Vec3(outward.x(), outward.y(), -outward.dot(point_m.head<2>()) / point_m.z());
    }
    if (!contact.is_match) contact.weight *= options.intrusion_weight;
    contact.direction = viewpoint.rotation.transpose() * direction;
    return contact;
  }

  int index_;
  const DepthMap* map_;
  SurfaceView surface_;
  int first_unknown_;
  Image<Vec3> warp_, motion_m_;
  float time_ = 0;
  DeviceImage<float> to_subject_;  ///< SeedOffsets to the mask.
};

/// The linear least-squares problem of one Gauss-Newton step, whose unknowns are the changes of all warps.
class WarpSystem {
 public:
  explicit WarpSystem(std::span<WarpedView> views) : views_(views) {
    for (const WarpedView& view : views) unknowns_ += view.unknown_count();
  }

  void add(const Residual& residual, float robust_scale_m) {
    const float root_weight = std::sqrt(residual.weight / (1 + square(residual.distance_m / robust_scale_m)));
    for (const WarpTerm& term : residual.terms) {
      const WarpedView& view = views_[term.view];
      float by_time_m = 0;
      for_each_warp_node(term.pixel, [&](int column, int row, float share) {
        const Vec3 gradient = root_weight * share * term.gradient;
        for (int axis = 0; axis < 3; ++axis) add_entry(view.unknown_of(column, row) + axis, gradient[axis]);
        by_time_m += gradient.dot(view.motion_m(column, row));
      });
      add_entry(view.unknown_of_time(), by_time_m);
    }
    end_row(root_weight * residual.distance_m);
  }

  void add_priors(WarpedView& view, const ViewAlignmentOptions& options) {
    const float root_stiffness = std::sqrt(options.stiffness), root_anchoring = std::sqrt(options.anchoring);
    add_entry(view.unknown_of_time(), std::sqrt(options.time_anchoring_m2));
    end_row(std::sqrt(options.time_anchoring_m2) * view.time());
    const Image<Vec3>& warp = view.warp();
    for (int y = 0; y < warp.height; ++y) {
      for (int x = 0; x < warp.width; ++x) {
        for (int axis = 0; axis < 3; ++axis) {
          add_entry(view.unknown_of(x, y) + axis, root_anchoring);
          end_row(root_anchoring * view.error_m(x, y)[axis]);
          for (const auto& [u, v] : {std::pair{x + 1, y}, {x, y + 1}}) {
            if (!warp.contains(u, v)) continue;
            add_entry(view.unknown_of(x, y) + axis, root_stiffness);
            add_entry(view.unknown_of(u, v) + axis, -root_stiffness);
            end_row(root_stiffness * (view.error_m(x, y) - view.error_m(u, v))[axis]);
          }
        }
      }
    }
  }

  /// Makes the views' times sum to 0. No match can tell when they were exposed, only how far apart.
  void center_times() {
    constexpr float kRootWeightM = 1;
    float sum = 0;
    for (const WarpedView& view : views_) {
      add_entry(view.unknown_of_time(), kRootWeightM);
      sum += view.time();
    }
    end_row(kRootWeightM * sum);
  }

  void solve_and_update(int iterations) {
    using Jacobian = Eigen::SparseMatrix<float, Eigen::RowMajor>;
    const std::int64_t rows = std::ssize(residuals_m_);
    const Eigen::Map<const Jacobian> jacobian(rows, unknowns_, std::ssize(entries_), row_starts_.data(),
                                              columns_.data(), entries_.data());
    Eigen::LeastSquaresConjugateGradient<Jacobian> solver(jacobian);
    solver.setMaxIterations(iterations);
    const Eigen::VectorXf step = solver.solve(-Eigen::VectorXf::Map(residuals_m_.data(), rows));
    for (WarpedView& view : views_) view.update(step);
  }

 private:
  void add_entry(int unknown, float value) {
    columns_.push_back(unknown);
    entries_.push_back(value);
  }
  void end_row(float residual_m) {
    residuals_m_.push_back(residual_m);
    row_starts_.push_back(int(entries_.size()));
  }

  std::span<WarpedView> views_;
  int unknowns_ = 0;

  // The Jacobian is kept as compressed sparse rows.
  std::vector<int> row_starts_ = {0}, columns_;
  std::vector<float> entries_, residuals_m_;
};

}  // namespace

std::vector<Image<Vec3>> find_view_warps(std::span<const DepthMap> maps, std::span<const ViewSurface> surfaces,
                                         const ViewAlignmentOptions& options) {
  std::vector<WarpedView> views;
  for (int v = 0, unknowns = 0; v < std::ssize(maps); ++v)
    unknowns += views.emplace_back(v, maps[v], surfaces[v], unknowns).unknown_count();

  for (const float robust_scale_m : options.robust_scales_m) {
    std::vector<std::vector<Residual>> residuals(views.size());
    parallel_for(std::ssize(views), [&](std::int64_t v) {
      for (const WarpedView& other : views) {
        if (&other != &views[v]) views[v].compare_with(other, options, residuals[v]);
      }
    });
    WarpSystem system(views);
    for (std::size_t v = 0; v < views.size(); ++v) {
      for (const Residual& residual : residuals[v]) system.add(residual, robust_scale_m);
      system.add_priors(views[v], options);
    }
    system.center_times();
    system.solve_and_update(options.solver_iterations);
  }

  std::vector<Image<Vec3>> warps;
  warps.reserve(views.size());
  for (WarpedView& view : views) warps.push_back(std::move(view.warp()));
  return warps;
}

}  // namespace vrecon
