#include "color/blending_kernels.hpp"
#include "core/launch.hpp"

namespace vrecon {
namespace {

/// Returns the ratio of each pair of photos (a, b) with b < a, ordered by a and then by b.
Buffer<ExposureRatio> compare_all_pairs(const ColorSamples& samples) {
  const Device device = samples[0].device();
  const int photos = int(samples.size());
  Buffer<ExposureRatio> results(device, photos * (photos - 1) / 2);
  Buffer<Eigen::Vector4f> scratch(device, results.size() * CompareExposures::kMaxVertices);
  std::vector<CompareExposures> tasks;
  for (int a = 0; a < photos; ++a) {
    for (int b = 0; b < a; ++b) {
      tasks.push_back({.first = samples[a].data(),
                       .second = samples[b].data(),
                       .vertex_count = int(samples[a].size()),
                       .ratios = scratch.data() + tasks.size() * CompareExposures::kMaxVertices,
                       .result = results.data() + tasks.size()});
    }
  }
  launch_teams(device, tasks);
  return results;
}

}  // namespace

Buffer<Vec3> balance_photos(ColorSamples& samples) {
  if (samples.empty()) return {};
  const Device device = samples[0].device();
  const int photos = int(samples.size());
  const Buffer<ExposureRatio> ratios = compare_all_pairs(samples);
  Buffer<Vec3> gains(device, photos);
  launch(device, 1, SolveGains{.ratios = ratios.data(), .photos = photos, .gains = gains.data()});
  for (int p = 0; p < photos; ++p)
    launch(device, samples[p].size(), ScaleColorSamples{.samples = samples[p].data(), .gain = gains.data() + p});
  return gains;
}

Blend blend_photos(const ColorSamples& samples, const DeviceMesh& mesh, const DeviceAdjacency& adjacency,
                   const ColoringOptions& options) {
  const Device device = adjacency.starts.device();
  const int vertex_count = int(adjacency.starts.size()) - 1;
  Buffer<WeightedSum> sums(device, vertex_count), colors(device, vertex_count);
  Buffer<int> rings(device, vertex_count), queue(device, vertex_count), queue_length(device, 1, 0);
  BlendState state{.adjacency = adjacency.view(),
                   .sums = sums.data(),
                   .colors = colors.data(),
                   .rings = rings.data(),
                   .queue = queue.data(),
                   .queue_length = queue_length.data()};
  launch(device, vertex_count, SumColorSamples{.state = state, .samples = ColorSamplesView(samples)});
  launch(device, vertex_count, QueueFirstRing{state});
  launch_teams<SpreadColors>(device, {SpreadColors{state}});

  Buffer<ColorGrid::Sum> grid_sums(device, ColorGrid::kCells, {});
  const ColorGrid grid{grid_sums.data()};
  launch(device, vertex_count / SplatColors::kStride,
         SplatColors{.state = state, .grid = grid, .vertices_m = mesh.vertices.data()});
  launch(
      device, vertex_count,
      CalmColors{.fade_rings = options.fade_rings, .state = state, .grid = grid, .vertices_m = mesh.vertices.data()});

  Buffer<WeightedSum> relaxed = colors;
  for (int pass = 0; pass < options.relaxation_passes; ++pass) {
    launch(device, vertex_count, RelaxColors{.state = state, .relaxed = relaxed.data()});
    colors.swap(relaxed);
    state.colors = colors.data();
  }
  return colors;
}

Buffer<Rgb> round_colors(const Blend& blend) {
  Buffer<Rgb> rounded(blend.device(), blend.size());
  launch(blend.device(), blend.size(), RoundColors{.colors = blend.data(), .rounded = rounded.data()});
  return rounded;
}

PhotoColors gather_colors(const DeviceMesh& mesh, const DeviceAdjacency& adjacency, float spacing_m, const Rig& rig,
                          std::span<const DepthMap> maps, std::span<const Image<Rgb>> photos,
                          const ColoringOptions& options) {
  constexpr float kFinestSpacingM = 0.0005f, kCoarsestSpacingM = 0.1f;
  check_settings(options);
  if (photos.size() != rig.cameras.size())
    throw Error("there are {} photos; expected one, empty or not, for each of {} cameras", photos.size(),
                rig.cameras.size());
  if (!(spacing_m >= kFinestSpacingM && spacing_m <= kCoarsestSpacingM))
    throw Error("the spacing is {:g} m; expected {:g} to {:g}", spacing_m, kFinestSpacingM, kCoarsestSpacingM);
  PhotoColors colors;
  for (const DepthMap& map : maps) {
    if (std::size_t(map.camera) >= photos.size())
      throw Error("a view is of camera {}, which the rig lacks", map.camera);
    if (map.device() != mesh.device()) throw Error("the mesh and its views are on different devices");
    if (!photos[map.camera].empty()) colors.cameras.push_back(map.camera);
  }
  if (colors.cameras.empty()) return colors;
  colors.samples = sample_photos(mesh, adjacency, spacing_m, rig, maps, photos, options);
  colors.gains = options.balance_exposure ? balance_photos(colors.samples)
                                          : Buffer<Vec3>(mesh.device(), std::ssize(colors.cameras), Vec3::Ones());
  colors.blend = blend_photos(colors.samples, mesh, adjacency, options);
  return colors;
}

}  // namespace vrecon
