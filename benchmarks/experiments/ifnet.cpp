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

constexpr float kVoxelM = 0.015f;  // A person is 128 of them tall.
constexpr std::array<int, 5> kChannels = {16, 32, 64, 128, 128};
constexpr int kFineScales = 3, kPlaces = 7, kHidden = 128;

/// A grid around the observation's cells that can be halved for each scale.
struct Grid {
  Vec3 corner_m;
  Vec3i size;

  explicit Grid(const Observation& observation) {
    constexpr int kCoarsest = 1 << (kChannels.size() - 1);
    Box box;
    for (const Vec3& center_m : observation.cells().centers_m()) box.extend(center_m);
    size = kCoarsest * (floor_int(Vec3(box.sizes() / (kCoarsest * kVoxelM))).array() + 1);
    corner_m = box.center() - kVoxelM / 2 * size.cast<float>();
  }

  /// By z, y and x: 1 where a camera measured a point.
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

  /// A row for each point: the features of one scale, interpolated at the point and, for more `places`, 3 cm from it
  /// each way along each axis. `voxels` has a row for each. This is several times as quick as at::grid_sampler.
  at::Tensor read(const at::Tensor& voxels, int scale, const Buffer<Vec3>& points_m, int places) const {
    const Vec3i own_size = size / (1 << scale);
    const std::int64_t count = 8 * points_m.size() * places;
    const at::Tensor corners = at::empty({count}, at::kLong), weights = at::empty({count});
    auto* corner = corners.data_ptr<std::int64_t>();
    auto* weight = weights.data_ptr<float>();
    for (std::int64_t i = 0; i < count / 8; ++i) {
      Vec3 point_m = points_m[i / places] - corner_m;
      if (const int side = int(i % places) - 1; side >= 0) point_m[side / 2] += side % 2 == 0 ? 0.03f : -0.03f;
      const Vec3 place = point_m.array() / (kVoxelM * float(1 << scale)) - 0.5f;
      for (int k = 0; k < 8; ++k) {
        const Vec3i near = floor_int(place) + cube_corner(k), at = near.array().max(0).min(own_size.array() - 1);
        *corner++ = (at.z() * own_size.y() + at.y()) * own_size.x() + at.x();
        *weight++ = (1 - (near.cast<float>() - place).array().abs()).prod();
      }
    }
    const at::Tensor starts = at::arange(0, count, 8, at::kLong);
    return std::get<0>(at::embedding_bag(voxels, corners, starts, false, 0, false, weights))
        .view({points_m.size(), -1});
  }
};

}  // namespace

IfNet::IfNet() : Learner("experiment-ifnet", 1, Device::kCpu) {
  int inputs = 1, features = 0;
  for (const int channels : kChannels) {
    features += channels * (scales_.size() < kFineScales ? kPlaces : 1);
    std::vector<Layer>& layers = scales_.emplace_back();
    for (int i = 0; i < (scales_.size() == 1 ? 1 : 2); ++i)
      layers.push_back(
          layer(fmt::format("scale{}.{}", scales_.size(), i), {std::exchange(inputs, channels), channels, 27}));
  }
  decoder_ = {layer("decoder0", {features, kHidden}), layer("decoder1", {kHidden, kHidden}),
              layer("decoder2", {kHidden, GeoNetShape::kHead})};
  readout_ = vector("readout", GeoNetShape::kHead, 0.1f);
}

Learner::Query IfNet::look(const Example& example, const FrameSet& /*frame*/) const {
  const Grid grid(example.observation);
  std::vector<at::Tensor> voxels;
  at::Tensor volume = grid.voxelise(example.maps);
  for (const std::vector<Layer>& layers : scales_) {
    if (!voxels.empty()) volume = at::max_pool3d(volume, 2);
    for (const Layer& conv : layers) {
      const at::Tensor weights = conv.weights.view({3, 3, 3, volume.size(1), -1}).permute({4, 3, 0, 1, 2});
      volume = at::conv3d(volume, weights, conv.bias, 1, 1).contiguous(at::MemoryFormat::ChannelsLast3d).relu_();
    }
    voxels.push_back(volume.permute({0, 2, 3, 4, 1}).flatten(0, 3));
  }
  return [this, grid, voxels](const Buffer<Vec3>& points_m) {
    std::vector<at::Tensor> parts(voxels.size());
    for (int scale = 0; scale < std::ssize(parts); ++scale)
      parts[scale] = grid.read(voxels[scale], scale, points_m, scale < kFineScales ? kPlaces : 1);
    at::Tensor rows = at::cat(parts, 1);
    for (const Layer& dense : decoder_) rows = dense(rows, true);
    return rows.mv(readout_).mul(GeoNetShape::kOutputUnitM);
  };
}

}  // namespace vrecon::experiments
