#include <vrecon/geometry/field_sampling.hpp>

#include "core/launch.hpp"
#include "geometry/sampling_kernels.hpp"

namespace vrecon {
namespace {

constexpr float kCoarsestM = 0.028f;
constexpr int kMostRounds = 24;

/// A voxel is asked for if its interpolated distance is within a band, in steps, of 0. A thin part can hide between
/// coarse voxels; on the last level it is enough to catch a piece of it, from which the surface is followed.
struct Thrift {
  float coarse_band, fine_band;
  float
      tolerance;  ///< Where interpolation was this near, in voxels, at one end of an edge, it is trusted at the other.
};
constexpr Thrift kExact{1.15f, 0.6f, 0}, kApproximate{1, 0.45f, 0.2f};

}  // namespace

Buffer<float> evaluate(const Field& field, const Buffer<Vec3>& points_m) {
  Buffer<float> distances_m(points_m.device(), points_m.size());
  if (field.evaluate_on_gpu) {
    field.evaluate_on_gpu(points_m, distances_m);
    return distances_m;
  }
  parallel_ranges(points_m.size(), 768, [&](std::int64_t begin, std::int64_t end) {
    field.evaluate({points_m.begin() + begin, points_m.begin() + end},
                   {distances_m.begin() + begin, distances_m.begin() + end});
  });
  return distances_m;
}

std::int64_t sample_field(const Field& field, float voxel_m, VoxelGrid& grid, Precision precision) {
  const Thrift thrift = precision == Precision::kExact ? kExact : kApproximate;
  using Rule = ChooseVoxels::Rule;
  const Device device = field.evaluate_on_gpu ? Device::kCuda : Device::kCpu;
  grid.reset(voxel_m, kDistanceLimitM, device);
  grid.add(field.region_m);
  Buffer<Sampling::Block> blocks(device, grid.size(), {});
  Buffer<VoxelBits> inside(device, grid.size(), {}), foreseen = inside;
  Buffer<int> starts(device, grid.size() + 1);
  const Sampling sampling{grid.view(), blocks.data(), inside.data(), foreseen.data(), starts.data()};
  const auto ask = [&](Rule rule, int stride) {
    const float band_m = (stride > 1 ? thrift.coarse_band : thrift.fine_band) * float(stride) * voxel_m;
    launch(device, grid.size(), ChooseVoxels{sampling, rule, stride, band_m});
    Buffer<Vec3> points_m(device, prefix_sum(starts));
    launch(device, grid.size(), ListVoxels{sampling, points_m.data()});
    const Buffer<float> distances_m = evaluate(field, points_m);
    launch(device, grid.size(),
           StoreDistances{sampling, distances_m.data(), thrift.tolerance * voxel_m * (stride > 1 ? 1e9f : 1),
                          stride == 1 && rule != Rule::kFollow});
    return points_m.size();
  };

  int stride = kBlockSide;
  while (stride > 1 && float(stride) * voxel_m > kCoarsestM) stride /= 2;
  std::int64_t asked = ask(Rule::kEverywhere, stride);
  for (stride /= 2; stride >= 1; stride /= 2) asked += ask(Rule::kRefine, stride);
  for (std::int64_t round = 0, more = 1; round < kMostRounds && more > 0; ++round)
    asked += more = ask(Rule::kFollow, 1);
  return asked;
}

}  // namespace vrecon
