#include <numeric>
#include <optional>
#include <vrecon/geometry/field_sampling.hpp>

#include "core/launch.hpp"
#include "core/scan.hpp"
#include "geometry/sampling_kernels.hpp"

namespace vrecon {
namespace {

constexpr float kCoarsestSpacingM = 0.028f;  ///< The first level is the coarsest whose spacing is at most this.
constexpr int kMaxFollowRounds = 24;         ///< Each round follows the surface about one voxel further.
constexpr int kUsualFollowRounds = 8;        ///< A person seldom needs more.
static_assert(kMaxFollowRounds % kUsualFollowRounds == 0);
constexpr int kPointsPerCall = 768;       ///< A field on the CPU is given this many points at a time,
constexpr int kPointsPerBatch = 1 << 16;  ///< or this many, if it is not thread-safe.

/// How near to the surface a voxel must seem before the field is evaluated there. The bands are in multiples of their
/// level's spacing; wider ones miss fewer thin parts, and cost more evaluations.
struct RefinementLimits {
  float coarse_band = 0;  ///< For all levels but the last: a thin part can hide between their voxels.
  float fine_band = 0;    ///< The last level need only catch a piece of a part, from which its surface is followed.

  /// If interpolation was this near to the field at one end of an edge, it is trusted at the other end.
  float tolerance_voxels = 0;
};
constexpr RefinementLimits kExactLimits{.coarse_band = 1.15f, .fine_band = 0.6f, .tolerance_voxels = 0};
constexpr RefinementLimits kApproximateLimits{.coarse_band = 1, .fine_band = 0.45f, .tolerance_voxels = 0.2f};

/// On coarse levels the tolerance is multiplied by this, so that their voxels count as predicted unless it is 0.
constexpr float kCoarseToleranceFactor = 1e9f;

/// Returns how many points a round of following makes room for on a GPU, which is not asked how many are wanted. Each
/// round wants far fewer than the last.
std::int64_t follow_room(const VoxelGrid& grid, int round) {
  constexpr std::int64_t kFirstRoomPerBlock = 4, kLeastRoom = 1024;
  return std::max((kFirstRoomPerBlock * grid.size()) >> round, kLeastRoom);
}

}  // namespace

Buffer<float> evaluate(const Field& field, const Buffer<Vec3>& points_m) {
  Buffer<float> distances_m(points_m.device(), points_m.size());
  if (field.evaluate_on_gpu) {
    field.evaluate_on_gpu(points_m, distances_m);
    return distances_m;
  }
  const auto evaluate_range = [&](std::int64_t begin, std::int64_t end) {
    field.evaluate({points_m.begin() + begin, points_m.begin() + end},
                   {distances_m.begin() + begin, distances_m.begin() + end});
  };
  if (field.is_thread_safe) {
    parallel_ranges(points_m.size(), kPointsPerCall, evaluate_range);
  } else {
    for (std::int64_t begin = 0; begin < points_m.size(); begin += kPointsPerBatch)
      evaluate_range(begin, std::min(points_m.size(), begin + kPointsPerBatch));
  }
  return distances_m;
}

std::int64_t sample_field(const Field& field, float voxel_m, VoxelGrid& grid, Precision precision) {
  using Rule = ChooseVoxels::Rule;
  const RefinementLimits limits = precision == Precision::kExact ? kExactLimits : kApproximateLimits;
  const Device device = field.device();
  grid.reset(voxel_m, kDistanceLimitM, device);
  grid.add(field.region_m);
  Buffer<FieldSampling::Block> blocks(device, grid.size(), {});
  Buffer<VoxelBits> inside(device, grid.size(), {}), predicted = inside;
  Buffer<int> starts(device, grid.size() + 1);
  const FieldSampling sampling{.grid = grid.view(),
                               .blocks = blocks.data(),
                               .inside = inside.data(),
                               .predicted = predicted.data(),
                               .starts = starts.data()};

  // A round evaluates the field at the voxels that the rule picks, and counts them in `listed`. If it is given the room
  // for their points, it does not wait for that count.
  constexpr int kMostLevels = 4;
  Buffer<int> listed(device, kMostLevels + kMaxFollowRounds, 0);
  int rounds = 0;
  const auto run_round = [&](Rule rule, int stride, std::optional<std::int64_t> room = {}) {
    const bool is_coarse = stride > 1;
    const float band_m = (is_coarse ? limits.coarse_band : limits.fine_band) * float(stride) * voxel_m;
    launch(device, grid.size(), ChooseVoxels{sampling, rule, stride, band_m});
    const PrefixSum wanted(starts);
    Buffer<Vec3> points_m = room ? Buffer<Vec3>(device, *room, Vec3::Zero()) : Buffer<Vec3>(device, wanted.total());
    launch(device, grid.size(), ListVoxels{sampling, points_m.data(), points_m.size(), listed.data() + rounds++});
    const Buffer<float> distances_m = evaluate(field, points_m);
    const float tolerance_m = limits.tolerance_voxels * voxel_m * (is_coarse ? kCoarseToleranceFactor : 1);
    const bool read_all_signs = !is_coarse && rule != Rule::kFollow;
    launch(device, grid.size(), StoreDistances{sampling, distances_m.data(), tolerance_m, read_all_signs});
  };

  int stride = kBlockSide;
  while (stride > 1 && float(stride) * voxel_m > kCoarsestSpacingM) stride /= 2;
  const int per_side = kBlockSide / stride;
  run_round(Rule::kEverywhere, stride, std::int64_t{grid.size() - 1} * per_side * per_side * per_side);
  for (stride /= 2; stride >= 1; stride /= 2) run_round(Rule::kRefine, stride);
  for (int round = 0;;) {
    for (const int end = round + rounds_between_checks(device, kUsualFollowRounds); round < end; ++round)
      run_round(Rule::kFollow, 1, device == Device::kCuda ? std::optional(follow_room(grid, round)) : std::nullopt);
    const std::vector<int> counts = listed.download();
    if (counts[rounds - 1] == 0 || round == kMaxFollowRounds)
      return std::reduce(counts.begin(), counts.end(), std::int64_t{0});
  }
}

}  // namespace vrecon
