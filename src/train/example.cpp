#include "train/example.hpp"

#include <algorithm>
#include <numeric>
#include <vrecon/fusion/view_alignment.hpp>

#include "train/curvature.hpp"
#include "train/depth_faults.hpp"

namespace vrecon {
namespace {

/// How many points an example holds at most, after each kind of point has been added.
struct PointBudget {
  std::int64_t after_curved;  ///< Pairs near strongly curved surface come first.
  std::int64_t after_near;    ///< Pairs near any surface come next.
  std::int64_t total;         ///< Points from all over the cells come last.
};
constexpr PointBudget kDistanceBudget{.after_curved = 0, .after_near = 12000, .total = 17000};
constexpr PointBudget kOccupancyBudget{.after_curved = 2500, .after_near = 3750, .total = 5000};

// A scene with more cells than this, which is two thirds of a person, is cut down.
constexpr std::int64_t kMaxCells = 15000;

/// The space between two parallel planes.
struct Slab {
  Vec3 normal = Vec3::UnitY();
  float low_m = -kFar, high_m = kFar;

  bool contains(const Vec3& point_m, float margin_m) const {
    return normal.dot(point_m) >= low_m + margin_m && normal.dot(point_m) <= high_m - margin_m;
  }
};

/// Cuts a large scene down to a random slab, so that steps are short and all cores finish together. Returns the
/// slab, which is all of space for a small scene.
Slab cut_down(Observation& observation, Random& random) {
  std::vector<Vec3i> cells = CellSet::of(observation).cells().download();
  const std::int64_t spare = std::ssize(cells) - kMaxCells;
  Slab slab;
  if (spare <= 0) return slab;
  slab.normal = (Vec3::UnitY() + random.normal3(0.4f)).normalized();
  std::vector<float> heights_m;
  heights_m.reserve(cells.size());
  for (const Vec3i& cell : cells) heights_m.push_back(slab.normal.dot(cell_center_m(cell)));
  const auto height_of_rank = [&](std::int64_t rank) {
    std::ranges::nth_element(heights_m, heights_m.begin() + rank);
    return heights_m[rank];
  };
  // A slab may hang over either end, so that heads and feet are seen as often as hips.
  const std::int64_t first = random.below(spare + kMaxCells) - kMaxCells / 2;
  if (first > 0) slab.low_m = height_of_rank(std::min(first, spare));
  if (first < spare) slab.high_m = height_of_rank(std::max<std::int64_t>(first, 0) + kMaxCells);
  std::erase_if(cells, [&](const Vec3i& cell) { return !slab.contains(cell_center_m(cell), 0); });
  observation.keep_cells(cells);
  return slab;
}

/// Draws how many cameras an example has: 3 in 66% of examples, 4 in 6%, 2 in 9%, 1 in 16%, and 5 to 8 in 3%.
int draw_camera_count(Random& random) {
  const float draw = random.uniform();
  if (draw <= 0.66f) return 3;
  if (draw <= 0.72f) return 4;
  if (draw <= 0.81f) return 2;
  if (draw <= 0.97f) return 1;
  return 5 + random.below(4);
}

/// Chooses some of the `ring` cameras of a sample.
std::vector<int> choose_cameras(int ring, bool for_validation, Random& random) {
  constexpr int kValidationCameras = 3;
  constexpr float kEvenlySpreadShare = 0.88f;  // The other examples have any cameras, perhaps all on one side.
  constexpr float kBothInFrontShare = 0.5f;    // Of the examples with two cameras.

  const int count = std::min(for_validation ? kValidationCameras : draw_camera_count(random), ring);
  std::vector<int> cameras(ring);
  std::iota(cameras.begin(), cameras.end(), 0);
  std::ranges::shuffle(cameras, random.engine());
  cameras.resize(count);
  if (count == 2 && random.chance(kBothInFrontShare)) {
    cameras[1] = (cameras[0] + 1) % ring;
  } else if (for_validation || random.chance(kEvenlySpreadShare)) {
    for (int i = 1; i < count; ++i) cameras[i] = (cameras[0] + round_int(float(i * ring) / float(count))) % ring;
  }
  return cameras;
}

/// The change of a sample's world for one example. It is scaled about the origin, and then moved.
struct Augmentation {
  Pose placed_from_world;  ///< Not always a rotation, since half of all examples are mirrored.
  float scale;

  Vec3 apply(const Vec3& point_m) const { return placed_from_world * (scale * point_m); }

  /// A distance that was cut off at the limit stays there, since its true value is not known.
  float apply_to_distance(float distance_m) const {
    if (std::abs(distance_m) >= 0.99f * kDistanceLimitM) return std::copysign(kDistanceLimitM, distance_m);
    return clamp(scale * distance_m, -kDistanceLimitM, kDistanceLimitM);
  }
};

/// An example for validation stays upright and keeps its size.
Augmentation draw_augmentation(bool for_validation, Random& random) {
  constexpr float kShiftSigmaM = 0.2f;
  // A real rig's estimate of up is a few degrees off, and now and then plain wrong.
  constexpr float kTiltSigmaRad = 0.05f, kWrongUpShare = 0.05f, kWrongUpSigmaRad = 2;

  Pose placed_from_world = Pose::Identity();
  placed_from_world.translate(random.normal3(kShiftSigmaM));
  if (!for_validation) {
    placed_from_world.rotate(random.turn(random.chance(kWrongUpShare) ? kWrongUpSigmaRad : kTiltSigmaRad));
  }
  placed_from_world.rotate(Eigen::AngleAxisf(random.uniform(0, 2 * kPi), Vec3::UnitY()));
  if (random.chance(0.5f)) placed_from_world.linear().col(0) *= -1;
  return {.placed_from_world = placed_from_world, .scale = for_validation ? 1 : random.uniform(0.9f, 1.1f)};
}

/// Returns the depth maps of some of a sample's cameras, in the augmented world. Those of a clip are fused.
std::vector<DepthMap> prepare_maps(const Sample& sample, const Augmentation& augmentation, bool for_validation,
                                   Random& random) {
  // This share of clips is fused without the frame after, as the last frame of a capture is.
  constexpr float kLastFrameShare = 0.1f;
  constexpr float kFaultyShare = 0.35f;  // This share of the stills gets DepthFaults.

  const std::vector<int> cameras = choose_cameras(int(sample.rig.cameras.size()), for_validation, random);
  Rig rig = sample.rig;
  for (Camera& camera : rig.cameras) {
    camera.depth_unit_m *= augmentation.scale;
    camera.world_from_depth.translation() *= augmentation.scale;
    camera.world_from_depth = augmentation.placed_from_world * camera.world_from_depth;
  }
  const bool is_faulty = !for_validation && sample.neighbours.empty() && random.chance(kFaultyShare);
  const DepthFaults faults = is_faulty ? DepthFaults::random(random) : DepthFaults{};
  const auto prepare = [&](const FrameSet& frame) {
    FrameSet chosen{.views = std::vector<View>(frame.views.size())};
    for (const int c : cameras) {
      chosen.views[c] = {.depth = frame.views[c].depth, .mask = frame.views[c].mask};
      if (is_faulty) faults.apply(chosen.views[c], rig.cameras[c], random);
    }
    std::vector<DepthMap> maps;
    prepare_views(chosen, rig, maps);
    return maps;
  };
  if (sample.neighbours.empty()) return prepare(sample.frame);

  const TrackableFrame current(prepare(sample.frame)), before(prepare(sample.neighbours.at(0)));
  const bool is_last_frame = !for_validation && random.chance(kLastFrameShare);
  if (is_last_frame) return fuse_window(current, {before}, {}).maps;
  return fuse_window(current, {before}, {TrackableFrame(prepare(sample.neighbours.at(1)))}).maps;
}

/// Copies labelled points from a sample into an example whose observation is ready.
class PointPicker {
 public:
  PointPicker(const Sample& sample, const Augmentation& augmentation, const Slab& slab, Example& example)
      : sample_(sample),
        augmentation_(augmentation),
        slab_(slab),
        cells_(CellSet::of(example.observation).lookup()),
        example_(example) {}

  /// Adds pairs near the surface until the example has `up_to` points. `allowed` has a flag for each stored point.
  void add_pairs(std::int64_t up_to, const std::vector<bool>& allowed, Random& random) {
    // Pairs are stored in the order of the faces. A large prime step spreads those taken over the whole scene.
    constexpr std::int64_t kPrimeStep = 1000003;
    const std::vector<Vec3>& stored_m = sample_.points_m;
    const std::int64_t stored_pairs = std::ssize(stored_m) / 2;
    const std::int64_t start = random.below(stored_pairs);
    for (std::int64_t i = 0; i < stored_pairs && std::ssize(example_.points_m) < up_to; ++i) {
      const std::int64_t first = 2 * ((start + i * kPrimeStep) % stored_pairs);
      if (!allowed[first] || !is_usable(stored_m[first]) || !is_usable(stored_m[first + 1])) continue;
      for (const std::int64_t p : {first, first + 1}) add(stored_m[p], sample_.distances_m[p]);
    }
  }

  /// Adds the lattice nodes nearest to random cells, until the example has `up_to` points or the draws run out.
  void add_lattice_nodes(std::int64_t up_to, Random& random) {
    constexpr int kMaxDraws = 5000;
    const DistanceLattice& lattice = sample_.lattice;
    const CellSet& cells = CellSet::of(example_.observation);
    const Pose world_from_placed = augmentation_.placed_from_world.inverse();
    for (int i = 0; i < kMaxDraws && std::ssize(example_.points_m) < up_to; ++i) {
      const Vec3i cell = cells.cells()[random.below(cells.size())];
      const Vec3 center_m = world_from_placed * cell_center_m(cell) / augmentation_.scale;
      const Vec3i node = floor_int(Vec3(((center_m - lattice.origin_m) / lattice.spacing_m).array() + 0.5f));
      if (is_usable(lattice.position_m(node))) add(lattice.position_m(node), lattice.distance_m(node));
    }
  }

 private:
  /// The network can be asked only where there are cells, and lacks its context near a cut.
  bool is_usable(const Vec3& point_m) const {
    const Vec3 placed_m = augmentation_.apply(point_m);
    return slab_.contains(placed_m, 2 * kCellM) && cells_.covers(placed_m);
  }

  void add(const Vec3& point_m, float distance_m) {
    example_.points_m.push_back(augmentation_.apply(point_m));
    example_.distances_m.push_back(augmentation_.apply_to_distance(distance_m));
  }

  const Sample& sample_;
  Augmentation augmentation_;
  Slab slab_;
  CellLookup cells_;
  Example& example_;
};

}  // namespace

void Example::observe(const Supervision& supervision) {
  if (supervision.alter) std::ranges::for_each(maps, supervision.alter);
  observation = Observation(maps);
}

void Example::draw(const Sample& sample, bool for_validation, Random& random, const Supervision& supervision) {
  const Augmentation augmentation = draw_augmentation(for_validation, random);
  maps = align_views(prepare_maps(sample, augmentation, for_validation, random));
  observe(supervision);
  const Slab slab = for_validation || supervision.occupancy ? Slab{} : cut_down(observation, random);

  points_m.clear();
  distances_m.clear();
  const PointBudget budget = supervision.occupancy ? kOccupancyBudget : kDistanceBudget;
  PointPicker picker(sample, augmentation, slab, *this);
  if (budget.after_curved > 0) {
    picker.add_pairs(budget.after_curved, near_high_curvature(sample.surface, sample.points_m), random);
  }
  picker.add_pairs(budget.after_near, std::vector<bool>(sample.points_m.size(), true), random);
  pairs = std::ssize(points_m) / 2;
  if (pairs > 0) picker.add_lattice_nodes(budget.total, random);
}

}  // namespace vrecon
