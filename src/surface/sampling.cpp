#include <algorithm>
#include <atomic>
#include <vrecon/core/parallel.hpp>
#include <vrecon/surface/sampling.hpp>

#include "surface/voxel_bits.hpp"

namespace vrecon {
namespace {

constexpr float kCoarsestM = 0.028f;
constexpr int kMostRounds = 24;

// A voxel is asked for if its interpolated distance is within this many steps of 0. A thin part can hide between
// coarse voxels; on the last level it is enough to catch a piece of it, from which the surface is followed.
constexpr float kCoarseBand = 1.15f, kFineBand = 0.6f;

class Sampler {
 public:
  Sampler(const Field& field, VoxelGrid& grid) : field_(field), grid_(grid), blocks_(grid.size()) {
    parallel_for(grid.size(), [&](std::int64_t b) {
      blocks_[b].after = grid.octet(int(b));
      for (int axis = 0; axis < 3; ++axis) blocks_[b].before[axis] = grid.find(grid.places()[b] - Vec3i::Unit(axis));
    });
  }

  std::int64_t asked() const { return asked_; }

  void ask_everywhere(int stride) {
    VoxelBits lattice;
    for (int i = 0; i < kBlockVoxels; ++i) lattice.set(i, ((i | i >> 3 | i >> 6) & (stride - 1)) == 0);
    ask([&](std::int64_t) { return lattice; });
  }

  /// From every (2 * stride)th voxel to every `stride`th.
  void refine(int stride) {
    const float band_m = (stride > 1 ? kCoarseBand : kFineBand) * float(stride) * grid_.voxel_m();
    ask([&](std::int64_t b) {
      if (stride == 4) return interpolate<4>(b, band_m);
      return stride == 2 ? interpolate<2>(b, band_m) : interpolate<1>(b, band_m);
    });
  }

  /// Asks for the ends of crossed edges until the surface has nowhere further to go.
  void follow_surface() {
    std::vector<VoxelBits> inside(blocks_.size());
    for (Block& block : blocks_) block.changed = true;
    for (int round = 0; round < kMostRounds; ++round) {
      parallel_for(grid_.size(), [&](std::int64_t b) {
        if (blocks_[b].changed) inside[b] = VoxelBits::where(grid_[b], [](float value) { return value < 0; });
      });
      const std::int64_t before = asked_;
      ask([&](std::int64_t b) {
        VoxelBits crossed;
        for (int axis = 0; axis < 3; ++axis) {
          crossed = crossed | (inside[b] ^ inside[b].after(axis, inside[blocks_[b].after[1 << axis]])) |
                    (inside[b] ^ inside[b].before(axis, inside[blocks_[b].before[axis]]));
        }
        return crossed;
      });
      if (asked_ == before) return;
    }
  }

 private:
  struct Block {
    std::array<int, 8> after{};
    std::array<int, 3> before{};
    VoxelBits exact;
    bool changed = false;
  };

  /// Gives the voxels that `choose(block)` names the field's values, unless they have them.
  template <class Choose>
  void ask(const Choose& choose) {
    constexpr int kGroup = 16;
    parallel_ranges(grid_.size() - 1, kGroup, [&](std::int64_t begin, std::int64_t end) {
      thread_local std::vector<Vec3> points_m;
      thread_local std::vector<float> distances_m;
      thread_local std::vector<float*> targets;
      points_m.clear();
      targets.clear();
      for (std::int64_t b = begin + 1; b <= end; ++b) {
        const VoxelBits wanted = choose(b) & ~blocks_[b].exact;
        blocks_[b].exact = blocks_[b].exact | wanted;
        blocks_[b].changed = wanted.any();
        wanted.for_each([&](int i) {
          points_m.push_back(grid_.position_m(b, i));
          targets.push_back(&grid_[b][i]);
        });
      }
      if (points_m.empty()) return;
      distances_m.resize(points_m.size());
      field_.evaluate(points_m, distances_m);
      for (std::size_t i = 0; i < targets.size(); ++i) *targets[i] = distances_m[i];
      asked_ += std::ssize(targets);
    });
  }

  /// Fills in a block's new voxels, and returns those near the surface. It leaves the coarser voxels untouched, since
  /// other threads read them.
  template <int Stride>
  VoxelBits interpolate(std::int64_t b, float band_m) {
    constexpr int kCount = kBlockSide / Stride, kSide = kCount + 1;
    std::array<std::array<std::array<float, kSide>, kSide>, kSide> v;  // NOLINT(*-member-init): filled below.
    for (int z = 0; z < kSide; z += 2) {
      for (int y = 0; y < kSide; y += 2) {
        for (int x = 0; x < kSide; x += 2) v[z][y][x] = grid_.at(blocks_[b].after, x * Stride, y * Stride, z * Stride);
        for (int x = 1; x < kSide; x += 2) v[z][y][x] = (v[z][y][x - 1] + v[z][y][x + 1]) / 2;
      }
      for (int y = 1; y < kSide; y += 2) {
        for (int x = 0; x < kCount; ++x) v[z][y][x] = (v[z][y - 1][x] + v[z][y + 1][x]) / 2;
      }
    }
    VoxelBits near;
    for (int z = 0; z < kCount; ++z) {
      for (int y = 0; y < kCount; ++y) {
        const int step = (y | z) % 2 == 0 ? 2 : 1;
        for (int x = step - 1; x < kCount; x += step) {
          const float value = z % 2 == 0 ? v[z][y][x] : (v[z - 1][y][x] + v[z + 1][y][x]) / 2;
          grid_[b][Stride * (x + 8 * y + 64 * z)] = value;
          near.words[Stride * z] |= std::uint64_t{std::abs(value) < band_m} << (Stride * (x + 8 * y));
        }
      }
    }
    return near;
  }

  const Field& field_;
  VoxelGrid& grid_;
  std::vector<Block> blocks_;
  std::atomic<std::int64_t> asked_ = 0;
};

}  // namespace

std::int64_t sample_field(const Field& field, float voxel_m, VoxelGrid& grid) {
  grid.reset(voxel_m, kDistanceLimitM);
  grid.add(field.region_m);
  int stride = kBlockSide;
  while (stride > 1 && float(stride) * voxel_m > kCoarsestM) stride /= 2;
  Sampler sampler(field, grid);
  sampler.ask_everywhere(stride);
  for (stride /= 2; stride >= 1; stride /= 2) sampler.refine(stride);
  sampler.follow_surface();
  return sampler.asked();
}

}  // namespace vrecon
