#include "train/example.hpp"

#include <algorithm>
#include <numeric>

#include "train/curvature.hpp"

namespace vrecon {
namespace {

/// How many points an example holds at most, after each kind has been added.
struct Quota {
  std::int64_t curved, near, all;
};
constexpr Quota kForDistances{0, 12000, 17000}, kForOccupancy{2500, 3750, 5000};
constexpr int kVolumeDraws = 5000;
constexpr std::int64_t kMostCells = 15000;  // Two thirds of a person.

/// The space between two parallel planes.
struct Slab {
  Vec3 normal = Vec3::UnitY();
  float low_m = -kFar, high_m = kFar;

  bool contains(const Vec3& point_m, float margin_m) const {
    return normal.dot(point_m) >= low_m + margin_m && normal.dot(point_m) <= high_m - margin_m;
  }
};

/// Cuts a large scene down to a random slab, so that steps are short and all cores finish together.
Slab cut_down(Observation& observation, Random& random) {
  std::vector<Vec3i> cells = observation.cells().cells().download();
  const std::int64_t spare = std::ssize(cells) - kMostCells;
  Slab slab;
  if (spare <= 0) return slab;
  slab.normal = (Vec3::UnitY() + random.normal3(0.4f)).normalized();
  std::vector<float> heights_m;
  heights_m.reserve(cells.size());
  for (const Vec3i& cell : cells) heights_m.push_back(slab.normal.dot(cell_center_m(cell)));
  const auto ranked = [&](std::int64_t rank) {
    std::ranges::nth_element(heights_m, heights_m.begin() + rank);
    return heights_m[rank];
  };
  // A slab may hang over either end, so that heads and feet are seen as often as hips.
  const std::int64_t first = random.below(spare + kMostCells) - kMostCells / 2;
  if (first > 0) slab.low_m = ranked(std::min(first, spare));
  if (first < spare) slab.high_m = ranked(std::max<std::int64_t>(first, 0) + kMostCells);
  std::erase_if(cells, [&](const Vec3i& cell) { return !slab.contains(cell_center_m(cell), 0); });
  observation.keep_cells(cells);
  return slab;
}

std::vector<int> choose_cameras(int ring, bool for_validation, Random& random) {
  const float kind = for_validation ? 0 : random.uniform();
  int count = 3;
  if (kind > 0.78f) count = 4;
  if (kind > 0.86f) count = 2;
  if (kind > 0.93f) count = 1;
  if (kind > 0.97f) count = 5 + random.below(4);
  count = std::min(count, ring);

  std::vector<int> cameras(ring);
  std::iota(cameras.begin(), cameras.end(), 0);
  std::ranges::shuffle(cameras, random.engine());
  cameras.resize(count);
  if (for_validation || random.chance(0.88f)) {
    for (int i = 1; i < count; ++i) cameras[i] = (cameras[0] + round_int(float(i * ring) / float(count))) % ring;
  }
  return cameras;
}

/// Not always a rotation: half of them mirror.
Pose random_placement(bool upright, Random& random) {
  Pose placed_from_world = Pose::Identity();
  placed_from_world.translate(random.normal3(0.2f));
  // A rig's estimated `up` is a few degrees off, and now and then plain wrong.
  if (!upright) placed_from_world.rotate(random.turn(random.chance(0.05f) ? 2 : 0.05f));
  placed_from_world.rotate(Eigen::AngleAxisf(random.uniform(0, 2 * kPi), Vec3::UnitY()));
  if (random.chance(0.5f)) placed_from_world.linear().col(0) *= -1;
  return placed_from_world;
}

/// The views of some of a sample's cameras, in the placed and scaled world.
std::vector<DepthMap> record(const Sample& sample, const Pose& placed_from_world, float scale, bool for_validation,
                             Random& random) {
  const std::vector<int> cameras = choose_cameras(int(sample.rig.cameras.size()), for_validation, random);
  Rig rig = sample.rig;
  for (Camera& camera : rig.cameras) {
    camera.depth_unit_m *= scale;
    camera.world_from_depth.translation() *= scale;
    camera.world_from_depth = placed_from_world * camera.world_from_depth;
  }
  const auto prepare = [&](const FrameSet& frame) {
    FrameSet chosen{0, std::vector<View>(frame.views.size())};
    for (const int c : cameras) chosen.views[c] = {frame.views[c].depth, frame.views[c].mask};
    std::vector<DepthMap> maps;
    prepare_views(chosen, rig, maps);
    return maps;
  };
  if (sample.neighbours.empty()) return prepare(sample.frame);

  const TrackableFrame current(prepare(sample.frame)), before(prepare(sample.neighbours.at(0)));
  const bool last_of_take = !for_validation && random.chance(0.1f);
  if (last_of_take) return fuse_window(current, {before}, {}).maps;
  return fuse_window(current, {before}, {TrackableFrame(prepare(sample.neighbours.at(1)))}).maps;
}

}  // namespace

void Example::observe(const Supervision& lesson) {
  if (lesson.alter) std::ranges::for_each(maps, lesson.alter);
  observation = Observation(maps);
}

void Example::draw(const Sample& sample, bool for_validation, Random& random, const Supervision& lesson) {
  const Pose placed_from_world = random_placement(for_validation, random);
  const float scale = for_validation ? 1 : random.uniform(0.9f, 1.1f);
  maps = record(sample, placed_from_world, scale, for_validation, random);
  observe(lesson);

  points_m.clear();
  distances_m.clear();
  const Slab slab = for_validation || lesson.occupancy ? Slab{} : cut_down(observation, random);
  const CellLookup cells = observation.cells().lookup();
  const auto place = [&](const Vec3& point_m) { return Vec3(placed_from_world * (scale * point_m)); };
  const auto usable = [&](const Vec3& point_m) {
    return slab.contains(place(point_m), 2 * kCellM) && cells.covers(place(point_m));
  };
  const auto add = [&](const Vec3& point_m, float distance_m) {
    points_m.push_back(place(point_m));
    distances_m.push_back(std::abs(distance_m) < 0.99f * kDistanceLimitM
                              ? clamp(scale * distance_m, -kDistanceLimitM, kDistanceLimitM)
                              : std::copysign(kDistanceLimitM, distance_m));
  };
  const auto add_pairs = [&](std::int64_t up_to, const std::vector<bool>& allowed) {
    const std::int64_t stored = std::ssize(sample.points_m) / 2, start = random.below(stored);
    for (std::int64_t i = 0; i < stored && std::ssize(points_m) < up_to; ++i) {
      // Pairs are stored in the order of the faces; a large prime step spreads those taken over the whole scene.
      const std::int64_t first = 2 * ((start + i * 1000003) % stored);
      if (!allowed[first] || !usable(sample.points_m[first]) || !usable(sample.points_m[first + 1])) continue;
      for (const std::int64_t p : {first, first + 1}) add(sample.points_m[p], sample.distances_m[p]);
    }
  };
  const Quota quota = lesson.occupancy ? kForOccupancy : kForDistances;
  if (quota.curved > 0) add_pairs(quota.curved, near_high_curvature(sample.surface, sample.points_m));
  add_pairs(quota.near, std::vector<bool>(sample.points_m.size(), true));
  pairs = std::ssize(points_m) / 2;
  if (pairs == 0) return;

  const DistanceLattice& lattice = sample.lattice;
  const Pose world_from_placed = placed_from_world.inverse();
  for (int i = 0; i < kVolumeDraws && std::ssize(points_m) < quota.all; ++i) {
    const Vec3 center_m = world_from_placed *
                          cell_center_m(observation.cells().cells()[random.below(observation.cells().size())]) / scale;
    const Vec3i node = floor_int(Vec3(((center_m - lattice.origin_m) / lattice.spacing_m).array() + 0.5f));
    if (usable(lattice.position_m(node))) add(lattice.position_m(node), lattice.distance_m(node));
  }
}

}  // namespace vrecon
