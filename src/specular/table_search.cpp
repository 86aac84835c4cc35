#include "specular/table_search.hpp"

#include <algorithm>

#include "core/statistics.hpp"
#include "geometry/fibonacci.hpp"
#include "specular/frontier.hpp"

namespace vrecon::specular {
namespace {

// All lengths in this file's constants are multiples of Scene::radius.
constexpr float kDiscRadius = 2;
constexpr float kEyeHeight = 0.5f;

/// How closely the photos are compared on a plane.
struct Scrutiny {
  float blur = 0;
  int points = 0;
};

constexpr Scrutiny kSweepScrutiny{.blur = 0.25f, .points = 100};
constexpr Scrutiny kFinalScrutiny{.blur = 0.025f, .points = 800};

/// The plane of the points p with up . p = offset.
struct Plane {
  Vec3 up;
  float offset = 0;
  float mismatch = 1;
};

class TableSearch {
 public:
  TableSearch(const Scene& scene, std::span<const Backdrop> backdrops) : scene_(scene), backdrops_(backdrops) {}

  Table table_of(const Plane& plane) const { return {plane.up, plane.offset, kEyeHeight * scene_.radius}; }

  /// Returns planes of every slope that have all cameras above them, from a little under the hull up to its middle.
  std::vector<Plane> candidates(const Mesh& hull) const {
    constexpr int kSlopes = 700;  // They are about 8 degrees apart.
    constexpr float kMaxGap = 0.25f;
    constexpr float kOffsetStep = 0.08f;
    std::vector<Plane> planes;
    for (int slope = 0; slope < kSlopes; ++slope) {
      const Vec3 up = fibonacci_direction(slope, kSlopes);
      float highest = 0;
      for (const View& view : scene_.views) highest = std::min(highest, up.dot(view.viewpoint.center_m));
      if (highest < -scene_.radius) continue;
      float bottom = 0;
      for (const Vec3& vertex : hull.vertices) bottom = std::min(bottom, up.dot(vertex));
      const float lowest = bottom - kMaxGap * scene_.radius;
      const float step = kOffsetStep * scene_.radius;
      for (int i = 0; lowest + float(i) * step < highest; ++i) planes.push_back({up, lowest + float(i) * step});
    }
    return planes;
  }

  Plane scored(Plane plane, const Scrutiny& scrutiny) const {
    const std::vector<Vec3> points = points_on(table_of(plane), kDiscRadius * scene_.radius, scrutiny.points);
    plane.mismatch = compare(plane.up, points, scrutiny.blur).mismatch;
    return plane;
  }

  /// Runs a pattern search over the plane's offset and two tilts, with steps from the blur's size to a small part of
  /// it.
  Plane descend(const Plane& start, const Scrutiny& scrutiny, int halvings) const {
    constexpr int kMaxRounds = 20;
    Plane best = scored(start, scrutiny);
    float step = scrutiny.blur / 2;
    for (int round = 0; round < kMaxRounds && halvings > 0; ++round) {
      const Eigen::Matrix3f frame = frame_about(best.up);
      std::array<Plane, 6> neighbours;
      parallel_for(std::ssize(neighbours), [&](std::int64_t i) {
        const Vec3 change = Vec3::Unit(i / 2) * (i % 2 == 0 ? step : -step);
        neighbours[i] = scored({.up = (frame * change.head<2>().homogeneous()).normalized(),
                                .offset = best.offset + change.z() * scene_.radius},
                               scrutiny);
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
    const auto radius_of = [&](int ring) { return kFirstRadius * scene_.radius * std::pow(kRingGrowth, float(ring)); };
    std::vector<Vec3> points;
    for (int ring = 0; ring < kRings; ++ring) {
      for (int i = 0; i < Table::kSectors * kPointsPerSector; ++i) {
        points.push_back(table.point_at((float(i) + 0.5f) / kPointsPerSector, radius_of(ring)));
      }
    }
    const std::vector<float> errors = compare(table.up(), points, kBlur).by_site;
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
    return measure_disagreement(sight_table(backdrops_, up, points, blur * scene_.radius), int(points.size()),
                                int(backdrops_.size()));
  }

  /// Returns the error up to which photos count as agreeing. It is a few times their error near the object.
  float tolerance(const Table& table, std::span<const Vec3> points, std::span<const float> errors) const {
    constexpr float kPerTypicalError = 2.5f;
    constexpr float kMinTolerance = 0.03f;
    std::vector<float> near_errors = {0};
    for (std::size_t i = 0; i < points.size(); ++i) {
      const bool is_near = (points[i] - table.foot).norm() < kDiscRadius * scene_.radius;
      if (is_near && !std::isnan(errors[i])) near_errors.push_back(errors[i]);
    }
    return kMinTolerance + kPerTypicalError * quantile(near_errors, 0.5f);
  }

  const Scene& scene_;
  std::span<const Backdrop> backdrops_;
};

/// Tells whether a table would cut off part of the object, as the frontier points show it.
bool cuts_object(const Scene& scene, const Table& table) {
  constexpr float kMinDepth = 0.05f;  // Masks that take in the object's shadow reach about this far below it.
  constexpr float kMaxShareBelow = 0.05f;
  const std::vector<FrontierPoint> points = find_frontier_points(scene);
  const auto below = std::ranges::count_if(
      points, [&](const FrontierPoint& point) { return table.height_of(point.point()) < -kMinDepth * scene.radius; });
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

std::optional<Table> find_table(const Scene& scene, std::span<const Backdrop> backdrops, const Mesh& hull) {
  constexpr std::size_t kPromisingPlanes = 4;
  constexpr Scrutiny kRoughScrutiny{.blur = 0.12f, .points = 200};
  constexpr Scrutiny kMiddleScrutiny{.blur = 0.06f, .points = 400};
  constexpr float kMaxMismatch = 0.65f;

  const TableSearch search(scene, backdrops);
  std::vector<Plane> planes = search.candidates(hull);
  if (planes.empty()) return std::nullopt;
  parallel_for(std::ssize(planes), [&](std::int64_t i) { planes[i] = search.scored(planes[i], kSweepScrutiny); });
  std::ranges::stable_sort(planes, {}, &Plane::mismatch);
  planes.resize(std::min(planes.size(), kPromisingPlanes));
  for (Plane& plane : planes) plane = search.descend(plane, kRoughScrutiny, /*halvings=*/2);
  Plane best = *std::ranges::min_element(planes, {}, &Plane::mismatch);
  best = search.descend(search.descend(best, kMiddleScrutiny, /*halvings=*/2), kFinalScrutiny, /*halvings=*/4);
  Table table = search.table_of(best);
  if (best.mismatch > kMaxMismatch || cuts_object(scene, table)) return std::nullopt;
  search.find_outline(table);
  return table;
}

}  // namespace vrecon::specular
