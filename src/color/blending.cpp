#include <Eigen/Cholesky>

#include "color/blending_kernels.hpp"
#include "core/launch.hpp"

namespace vrecon {

std::vector<Vec3> balance_photos(ColorSamples& glimpses) {
  constexpr float kInertia = 0.3f;  // Leaves photos that overlap no other as they are.
  if (glimpses.empty()) return {};
  const Device device = glimpses[0].device();
  const int count = int(glimpses.size());
  Buffer<Eigen::Vector4f> results(device, count * (count - 1) / 2),
      ratios(device, results.size() * CompareExposures::kLooks);
  std::vector<CompareExposures> tasks;
  for (int a = 0; a < count; ++a) {
    for (int b = 0; b < a; ++b) {
      tasks.push_back({glimpses[a].data(), glimpses[b].data(), int(glimpses[a].size()),
                       ratios.data() + tasks.size() * CompareExposures::kLooks, results.data() + tasks.size()});
    }
  }
  launch_teams(device, tasks);

  const std::vector<Eigen::Vector4f> overlaps = results.download();
  Eigen::MatrixXf system = kInertia * Eigen::MatrixXf::Identity(count, count);
  Eigen::MatrixXf wanted = Eigen::MatrixXf::Zero(count, 3);
  auto overlap = overlaps.begin();
  for (int a = 0; a < count; ++a) {
    for (int b = 0; b < a; ++b, ++overlap) {
      const Eigen::VectorXf pair = Eigen::VectorXf::Unit(count, b) - Eigen::VectorXf::Unit(count, a);
      system += overlap->w() * pair.lazyProduct(pair.transpose());
      wanted += overlap->w() * pair.lazyProduct(overlap->head<3>().transpose());
    }
  }
  const Eigen::MatrixXf logs = system.ldlt().solve(wanted);
  std::vector<Vec3> gains(count);
  for (int c = 0; c < count; ++c) {
    gains[c] = logs.row(c).array().exp();
    launch(device, glimpses[c].size(), ScaleColorSamples{glimpses[c].data(), gains[c]});
  }
  return gains;
}

Blend blend_photos(const ColorSamples& glimpses, const DeviceAdjacency& fans) {
  constexpr int kPasses = 6;
  const Device device = fans.starts.device();
  const int count = int(fans.starts.size()) - 1;
  Buffer<Weighted> sums(device, count), colors(device, count);
  Buffer<int> rings(device, count), queue(device, count + 1);
  Blending blending{fans.view(), count, sums.data(), colors.data(), rings.data(), queue.data()};
  launch(device, count, SumColorSamples{blending, ColorSamplesView(glimpses)});
  launch_teams<SpreadColors>(device, {{blending}});
  const int unsure = queue.read(count);
  Buffer<Weighted> relaxed = colors;
  for (int pass = 0; pass < kPasses; ++pass) {
    launch(device, unsure, RelaxColors{blending, relaxed.data()});
    colors.swap(relaxed);
    blending.colors = colors.data();
  }
  return colors;
}

Buffer<Rgb> round_colors(const Blend& blend) {
  Buffer<Rgb> rounded(blend.device(), blend.size());
  launch(blend.device(), blend.size(), RoundColors{blend.data(), rounded.data()});
  return rounded;
}

PhotoColors gather_colors(const DeviceMesh& mesh, const DeviceAdjacency& adjacency, float spacing_m, const Rig& rig,
                          std::span<const DepthMap> maps, std::span<const Image<Rgb>> photos) {
  PhotoColors colors{sample_photos(mesh, adjacency, spacing_m, rig, maps, photos)};
  if (colors.samples.empty()) return colors;
  colors.gains = balance_photos(colors.samples);
  colors.blend = blend_photos(colors.samples, adjacency);
  return colors;
}

}  // namespace vrecon
