#pragma once

#include <optional>
#include <vrecon/specular/views.hpp>

namespace vrecon::specular {

/// The flat top of what the object stands on.
struct Table {
  /// The outline is given by its distance from the foot in each of this many sectors.
  static constexpr int kSectors = 48;

  Eigen::Matrix3f axes;  ///< Its columns are two directions in the plane, and the direction down.
  Vec3 foot;             ///< The point of the plane that is nearest to the scene's origin.
  Vec3 eye;              ///< The table's picture is a map of the directions from this point, in the table's axes.
  std::array<float, kSectors> reach{};

  /// Makes an endless table, in the plane of the points p with up . p = offset.
  Table(const Vec3& up, float offset, float eye_height);

  Vec3 up() const { return -axes.col(2); }
  float height_of(const Vec3& point) const { return (foot - point).dot(axes.col(2)); }

  /// Returns the point that lies at `distance` from the foot, at a place among the sectors from 0 to kSectors. Sectors
  /// cut the diamond |x| + |y| = 1 into equal lengths, so that finding one needs no trigonometry.
  Vec3 point_at(float sector, float distance) const {
    const float turn = 4 * sector / kSectors - 1;
    const float y = turn < 1 ? turn : 2 - turn;
    const Vec2 along(std::copysign(1 - std::abs(y), 1 - turn), y);
    return foot + axes.leftCols<2>() * (distance * along.normalized());
  }

  /// Returns how far a ray travels before it meets the table, if it does. `growth` scales the outline about the foot.
  std::optional<float> distance_along(const Vec3& origin, const Vec3& direction, float growth = 1) const {
    constexpr float kMinDescent = 1e-3f;
    const float descent = direction.dot(axes.col(2));
    if (descent < kMinDescent) return std::nullopt;
    const float distance = std::max(height_of(origin), 0.0f) / descent;
    const Vec2 hit = axes.leftCols<2>().transpose() * (origin + distance * direction - foot);
    const float y = hit.y() / (hit.lpNorm<1>() + 1e-9f);
    const float turn = hit.x() < 0 ? 2 - y : y;
    const int sector = int(clamp((turn + 1) * kSectors / 4, 0, kSectors - 1));
    if (hit.squaredNorm() > square(growth * reach[sector])) return std::nullopt;
    return distance;
  }
};

/// Lengths are multiples of Views::radius.
struct TableOptions {
  int directions = 700;       ///< The sweep tries this many upward directions, about 8 degrees apart,
  float offset_step = 0.08f;  ///< and along each, planes that are this far apart.
  float max_gap = 0.25f;      ///< The plane may lie this far under the hull.
  int promising_planes = 4;   ///< This many of the sweep's best planes are refined.
  /// There is no table if the photos disagree more than this on the best plane: 0 is not at all, and 1 as by chance.
  float max_mismatch = 0.65f;

  Settings settings() {
    return {{"directions", &directions, 50, 10000},
            {"offset_step", &offset_step, 0.01, 1},
            {"max_gap", &max_gap, 0, 2},
            {"promising_planes", &promising_planes, 1, 100},
            {"max_mismatch", &max_mismatch, 0, 1}};
  }
};

/// Returns the table that the object stands on, if the photos show one.
///
/// A point of a matte table has the same colour in every photo, so its plane is the one on which the photos disagree
/// least, over a disc around the object. It must lie below all the cameras, and near the bottom of the visual hull.
/// That has many local minima, so a sweep over all such planes, on very blurred photos, comes first, and a pattern
/// search on ever sharper ones follows. The table ends where the photos stop agreeing.
std::optional<Table> find_table(const Views& views, const Mesh& hull, const TableOptions& options = {});

}  // namespace vrecon::specular
