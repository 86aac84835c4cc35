#include <algorithm>

#include "core/statistics.hpp"
#include "geometry/fibonacci.hpp"
#include "specular/environment/backgrounds.hpp"
#include "specular/meshing/local_geometry.hpp"
#include "specular/silhouettes/frontier.hpp"

namespace vrecon::specular {
namespace {

// All lengths in this file's constants are multiples of Views::radius.
constexpr float kDiscRadius = 2;
constexpr float kEyeHeight = 0.5f;

/// How closely the photos are compared on a plane.
struct SearchLevel {
  float blur = 0;
  int points = 0;
};

constexpr SearchLevel kSweepLevel{.blur = 0.25f, .points = 100};
constexpr SearchLevel kFinalLevel{.blur = 0.025f, .points = 800};

/// The plane of the points p with up . p = offset.
struct Plane {
  Vec3 up;
  float offset = 0;
  float mismatch = 1;
};

class TableSearch {
 public:
  TableSearch(const Views& views, std::span<const Background> backgrounds) : views_(views), backgrounds_(backgrounds) {}

  Table table_of(const Plane& plane) const { return {plane.up, plane.offset, kEyeHeight * views_.radius}; }

  /// Returns planes of every tilt that have all cameras above them, from a little under the hull up to its middle.
  std::vector<Plane> candidates(const Mesh& hull, const TableOptions& options) const {
    std::vector<Plane> planes;
    for (int direction = 0; direction < options.directions; ++direction) {
      const Vec3 up = fibonacci_direction(direction, options.directions);
      float highest = 0;
      for (const MaskedView& view : views_.of_object) highest = std::min(highest, up.dot(view.viewpoint.center_m));
      if (highest < -views_.radius) continue;
      float bottom = 0;
      for (const Vec3& vertex : hull.vertices) bottom = std::min(bottom, up.dot(vertex));
      const float lowest = bottom - options.max_gap * views_.radius;
      const float step = options.offset_step * views_.radius;
      for (int i = 0; lowest + float(i) * step < highest; ++i) planes.push_back({up, lowest + float(i) * step});
    }
    return planes;
  }

  Plane scored(Plane plane, const SearchLevel& level) const {
    const std::vector<Vec3> points = points_on(table_of(plane), kDiscRadius * views_.radius, level.points);
    plane.mismatch = compare(plane.up, points, level.blur).mismatch;
    return plane;
  }

  /// Runs a pattern search over the plane's offset and two tilts, with steps from the blur's size to a small part of
  /// it.
  Plane descend(const Plane& start, const SearchLevel& level, int halvings) const {
    constexpr int kMaxRounds = 20;
    Plane best = scored(start, level);
    float step = level.blur / 2;
    for (int round = 0; round < kMaxRounds && halvings > 0; ++round) {
      const Eigen::Matrix3f frame = frame_about(best.up);
      std::array<Plane, 6> neighbours;
      parallel_for(std::ssize(neighbours), [&](std::int64_t i) {
        const Vec3 change = Vec3::Unit(i / 2) * (i % 2 == 0 ? step : -step);
        neighbours[i] = scored({.up = (frame * change.head<2>().homogeneous()).normalized(),
                                .offset = best.offset + change.z() * views_.radius},
                               level);
      });
      const Plane& next = *std::ranges::min_element(neighbours, {}, &Plane::mismatch);
      if (next.mismatch < best.mismatch) {
        best = next;
      } else {
        step /= 2;
        --halvings;
      }
    }
    return best;
  }

  /// Sets the table's reach in each sector, such that it takes in as many more points on which the photos agree than
  /// points on which they disagree as it can.
  void find_outline(Table& table) const {
    constexpr int kRings = 56, kPointsPerSector = 3;
    constexpr float kFirstRadius = 0.6f, kRingGrowth = 1.055f;  // The last ring is at about 11 radii.
    constexpr float kBlur = 0.04f;
    const auto radius_of = [&](int ring) { return kFirstRadius * views_.radius * std::pow(kRingGrowth, float(ring)); };
    std::vector<Vec3> points;
    for (int ring = 0; ring < kRings; ++ring) {
      for (int i = 0; i < Table::kSectors * kPointsPerSector; ++i) {
        points.push_back(table.point_at((float(i) + 0.5f) / kPointsPerSector, radius_of(ring)));
      }
    }
    const std::vector<float> errors = compare(table.up(), points, kBlur).by_point;
    const float max_error = tolerance(table, points, errors);

    std::array<float, Table::kSectors> reach{};
    for (int sector = 0; sector < Table::kSectors; ++sector) {
      int balance = 0, best_balance = 0;
      for (int ring = 0; ring < kRings; ++ring) {
        for (int i = 0; i < kPointsPerSector; ++i) {
          const float error = errors[(ring * Table::kSectors + sector) * kPointsPerSector + i];
          if (!std::isnan(error)) balance += error < max_error ? 1 : -1;
        }
        if (balance > best_balance) reach[sector] = radius_of(ring + 1);
        best_balance = std::max(best_balance, balance);
      }
    }
    // The median of three neighbouring sectors removes single ones that a plain floor or a glare has misled.
    for (int sector = 0; sector < Table::kSectors; ++sector) {
      std::vector<float> near = {reach[(sector + Table::kSectors - 1) % Table::kSectors], reach[sector],
                                 reach[(sector + 1) % Table::kSectors]};
      table.reach[sector] = std::max(quantile(near, 0.5f), radius_of(0));
    }
  }

 private:
  Disagreement compare(const Vec3& up, std::span<const Vec3> points, float blur) const {
    return measure_disagreement(sample_table(backgrounds_, up, points, blur * views_.radius), int(points.size()),
                                int(backgrounds_.size()));
  }

  /// Returns the error up to which photos count as agreeing. It is a few times their error near the object.
  float tolerance(const Table& table, std::span<const Vec3> points, std::span<const float> errors) const {
    constexpr float kPerTypicalError = 2.5f;
    constexpr float kMinTolerance = 0.03f;
    std::vector<float> near_errors = {0};
    for (std::size_t i = 0; i < points.size(); ++i) {
      const bool is_near = (points[i] - table.foot).norm() < kDiscRadius * views_.radius;
      if (is_near && !std::isnan(errors[i])) near_errors.push_back(errors[i]);
    }
    return kMinTolerance + kPerTypicalError * quantile(near_errors, 0.5f);
  }

  const Views& views_;
  std::span<const Background> backgrounds_;
};

/// Tells whether a table would cut off part of the object, as the frontier points show it.
bool cuts_object(const Views& views, const Table& table) {
  constexpr float kMinDepth = 0.05f;  // Masks that take in the object's shadow reach about this far below it.
  constexpr float kMaxShareBelow = 0.05f;
  const std::vector<FrontierPoint> points = find_frontier_points(views);
  const auto below = std::ranges::count_if(
      points, [&](const FrontierPoint& point) { return table.height_of(point.point()) < -kMinDepth * views.radius; });
  return float(below) > kMaxShareBelow * float(points.size());
}

}  // namespace

std::vector<Vec3> points_on(const Table& table, float radius, int count) {
  // Even steps in the height of a spiral on the sphere are even steps in the area of a disc.
  std::vector<Vec3> points(count);
  for (int i = 0; i < count; ++i) {
    const Vec3 on_sphere = fibonacci_direction(i, count, /*lowest_z=*/0);
    points[i] =
        table.foot + table.axes.leftCols<2>() * on_sphere.head<2>().normalized() * radius * std::sqrt(on_sphere.z());
  }
  return points;
}

Table::Table(const Vec3& up, float offset, float eye_height)
    : axes(frame_about(-up)), foot(offset * up), eye((offset + eye_height) * up) {
  reach.fill(std::numeric_limits<float>::infinity());
}

std::optional<Table> find_table(const Views& views, const Mesh& hull, const TableOptions& options) {
  constexpr SearchLevel kRoughLevel{.blur = 0.12f, .points = 200};
  constexpr SearchLevel kMiddleLevel{.blur = 0.06f, .points = 400};
  validate(views, hull);
  check_settings(options);
  const std::vector<Background> backgrounds = make_backgrounds(views);

  const TableSearch search(views, backgrounds);
  std::vector<Plane> planes = search.candidates(hull, options);
  if (planes.empty()) return std::nullopt;
  parallel_for(std::ssize(planes), [&](std::int64_t i) { planes[i] = search.scored(planes[i], kSweepLevel); });
  std::ranges::stable_sort(planes, {}, &Plane::mismatch);
  planes.resize(std::min(planes.size(), std::size_t(options.promising_planes)));
  for (Plane& plane : planes) plane = search.descend(plane, kRoughLevel, /*halvings=*/2);
  Plane best = *std::ranges::min_element(planes, {}, &Plane::mismatch);
  best = search.descend(search.descend(best, kMiddleLevel, /*halvings=*/2), kFinalLevel, /*halvings=*/4);
  Table table = search.table_of(best);
  if (best.mismatch > options.max_mismatch || cuts_object(views, table)) return std::nullopt;
  search.find_outline(table);
  return table;
}

}  // namespace vrecon::specular
