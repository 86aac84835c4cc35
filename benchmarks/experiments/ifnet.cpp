#include "ifnet.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv3d.h>
#include <ATen/ops/embedding_bag.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/max_pool3d.h>
#include <ATen/ops/zeros.h>

namespace vrecon::experiments {
namespace {

constexpr float kVoxelM = 0.015f;                                 // A person is 128 of them tall.
constexpr std::array<int, 5> kChannels = {16, 32, 64, 128, 128};  // Each scale has voxels twice as wide as the last.
constexpr int kTaps = 3 * 3 * 3;
constexpr int kHidden = 128;

// The finest scales are read at a point and at six probes beside it, this far each way along each axis.
constexpr int kFineScales = 3;
constexpr float kProbeOffsetM = 0.03f;

/// Returns at how many places a scale is read for each point.
int probe_count(int scale) { return scale < kFineScales ? 7 : 1; }

/// Probe 0 is the point itself. The others follow in the order +x, -x, +y, -y, +z, -z.
Vec3 probe_position(Vec3 point_m, int probe) {
  if (probe > 0) point_m[(probe - 1) / 2] += probe % 2 == 1 ? kProbeOffsetM : -kProbeOffsetM;
  return point_m;
}

/// A grid around the observation's cells that can be halved for each scale.
struct Grid {
  Vec3 corner_m;
  Vec3i size;

  explicit Grid(const Observation& observation) {
    constexpr int kCoarsest = 1 << (kChannels.size() - 1);
    Box box;
    for (const Vec3& center_m : CellSet::of(observation).centers_m()) box.extend(center_m);
    size = kCoarsest * (floor_int(Vec3(box.sizes() / (kCoarsest * kVoxelM))).array() + 1);
    corner_m = box.center() - kVoxelM / 2 * size.cast<float>();
  }

  /// Returns a volume, indexed by z, y and x, that is 1 where a camera measured a point.
  at::Tensor voxelise(std::span<const DepthMap> maps) const {
    const at::Tensor voxels = at::zeros({1, 1, size.z(), size.y(), size.x()});
    for (const DepthMap& map : maps) {
      for (const Vec3& point_m : measured_points(map, 1)) {
        const Vec3i at = floor_int(Vec3((point_m - corner_m) / kVoxelM));
        if (at.minCoeff() >= 0 && (size - at).minCoeff() > 0)
          voxels.data_ptr<float>()[(at.z() * size.y() + at.y()) * size.x() + at.x()] = 1;
      }
    }
    return voxels;
  }

  /// Interpolates one scale's features at each point's probes, and returns a row for each point. `voxels` has a row for
  /// each voxel. A weighted sum by at::embedding_bag is several times as quick as at::grid_sampler.
  at::Tensor interpolate(const at::Tensor& voxels, int scale, const Buffer<Vec3>& points_m) const {
    const int probes = probe_count(scale);
    const Vec3i own_size = size / (1 << scale);
    const std::int64_t count = 8 * points_m.size() * probes;
    const at::Tensor corners = at::empty({count}, at::kLong), weights = at::empty({count});
    auto* corner = corners.data_ptr<std::int64_t>();
    auto* weight = weights.data_ptr<float>();
    for (std::int64_t i = 0; i < count / 8; ++i) {
      const Vec3 point_m = probe_position(points_m[i / probes] - corner_m, int(i % probes));
      const Vec3 place = point_m.array() / (kVoxelM * float(1 << scale)) - 0.5f;
      for (int k = 0; k < 8; ++k) {
        const Vec3i near = floor_int(place) + cube_corner(k);
        const Vec3i at = near.array().max(0).min(own_size.array() - 1);
        *corner++ = (at.z() * own_size.y() + at.y()) * own_size.x() + at.x();
        *weight++ = (1 - (near.cast<float>() - place).array().abs()).prod();
      }
    }
    constexpr int kSumMode = 0;
    const at::Tensor starts = at::arange(0, count, 8, at::kLong);
    return std::get<0>(at::embedding_bag(voxels, corners, starts, /*scale_grad_by_freq=*/false, kSumMode,
                                         /*sparse=*/false, weights))
        .view({points_m.size(), -1});
  }
};

}  // namespace

IfNet::IfNet() : Learner("experiment-ifnet", /*seed=*/1, Device::kCpu) {
  int inputs = 1, features = 0;
  for (int scale = 0; scale < std::ssize(kChannels); ++scale) {
    const int channels = kChannels[scale];
    features += channels * probe_count(scale);
    std::vector<Layer>& layers = scales_.emplace_back();
    const int convolutions = scale == 0 ? 1 : 2;
    for (int i = 0; i < convolutions; ++i) {
      layers.push_back(
          layer(fmt::format("scale{}.{}", scale + 1, i), {.inputs = inputs, .outputs = channels, .taps = kTaps}));
      inputs = channels;
    }
  }
  decoder_ = {layer("decoder0", {features, kHidden}), layer("decoder1", {kHidden, kHidden}),
              layer("decoder2", {kHidden, GeoNetShape::kHead})};
  readout_ = vector("readout", GeoNetShape::kHead, 0.1f);
}

Learner::Query IfNet::encode_scene(const Example& example, const FrameSet& /*frame*/) const {
  const Grid grid(example.observation);
  std::vector<at::Tensor> voxels;
  at::Tensor volume = grid.voxelise(example.maps);
  for (const std::vector<Layer>& layers : scales_) {
    if (!voxels.empty()) volume = at::max_pool3d(volume, 2);
    for (const Layer& conv : layers) {
      const at::Tensor weights = conv.weights.view({3, 3, 3, volume.size(1), -1}).permute({4, 3, 0, 1, 2});
      volume = at::conv3d(volume, weights, conv.bias, /*stride=*/1, /*padding=*/1)
                   .contiguous(at::MemoryFormat::ChannelsLast3d)
                   .relu_();
    }
    voxels.push_back(volume.permute({0, 2, 3, 4, 1}).flatten(0, 3));
  }
  return [this, grid, voxels](const Buffer<Vec3>& points_m) {
    std::vector<at::Tensor> parts(voxels.size());
    for (int scale = 0; scale < std::ssize(parts); ++scale)
      parts[scale] = grid.interpolate(voxels[scale], scale, points_m);
    at::Tensor rows = at::cat(parts, 1);
    for (const Layer& dense : decoder_) rows = dense(rows, /*relu=*/true);
    return rows.mv(readout_).mul(GeoNetShape::kOutputUnitM);
  };
}

}  // namespace vrecon::experiments
