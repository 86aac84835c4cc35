// Usage: limits_benchmark CAPTURE
//
// Prints, as JSON, the least time in which one core could do each stage of the capture's second frame. A stage that
// computes is taken to do its multiply-adds as fast as a matrix product in the cache. A stage that moves data is taken
// to move its bytes as fast as a large copy.
#include <iostream>
#include <vrecon/core/allocator.hpp>
#include <vrecon/core/progress.hpp>
#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/geometry/field_sampling.hpp>
#include <vrecon/geometry/marching_cubes.hpp>
#include <vrecon/implicit/geonet.hpp>
#include <vrecon/io/capture_folder.hpp>
#include <vrecon/reconstructor.hpp>

#include "fusion/tracking.hpp"
#include "implicit/architecture.hpp"
#include "nn/quantised_linear.hpp"

namespace vrecon {
namespace {

/// A LayerMaker for which a layer is just its number of multiply-adds for each row.
struct MultiplyAddCounter {
  static double layer(const std::string& /*name*/, const LayerShape& shape) {
    return shape.taps * shape.inputs * shape.outputs;
  }
  static double vector(const std::string& /*name*/, int size, float /*limit*/) { return size; }
};

/// Returns `amount` divided by the seconds of the quickest of several runs of `work`.
template <class Work>
double best_rate(double amount, const Work& work) {
  constexpr int kRuns = 30;
  double least_s = 1e9;
  for (int attempt = 0; attempt < kRuns; ++attempt) {
    const Stopwatch clock;
    work();
    least_s = std::min(least_s, clock.seconds());
  }
  return amount / least_s;
}

/// What one core of this machine does in a second.
struct PeakRates {
  double float_multiply_adds = 0;
  double int16_multiply_adds = 0;
  double bytes = 0;  ///< Bytes that are read and bytes that are written both count.
};

PeakRates measure_peak_rates() {
  constexpr int kRows = 96, kWidth = 96;  // Matrices of this size stay in the cache.
  constexpr double kMultiplyAdds = kRows * kWidth * kWidth;
  constexpr int kCopyBytes = 1 << 26;  // A copy of this size does not.

  const std::vector<float> values(std::size_t{kRows} * kWidth, 0.5f);
  std::vector<float> output = values;
  const Linear layer{.input = values.data(),
                     .inputs = kWidth,
                     .outputs = kWidth,
                     .weights = values.data(),
                     .bias = values.data(),
                     .relu = true,
                     .output = output.data()};
  const QuantisedWeights quantised(values, kWidth);
  PeakRates rates;
  rates.float_multiply_adds = best_rate(kMultiplyAdds, [&] { apply(layer, 0, kRows); });
  rates.int16_multiply_adds = best_rate(kMultiplyAdds, [&] { apply(QuantisedLinear{layer, &quantised}, 0, kRows); });

  const Buffer<char> source(Device::kCpu, kCopyBytes, 1);
  Buffer<char> target = source;
  rates.bytes = best_rate(2.0 * kCopyBytes,
                          [&] { copy(Device::kCpu, target.data(), Device::kCpu, source.data(), source.size()); });
  return rates;
}

/// Returns the multiply-adds of GeoNet's U-Net.
double cell_work(const Observation& observation) {
  const GeoNetLayers<double, double> net{MultiplyAddCounter()};
  CellSet cells = CellSet::of(observation);
  double sum = double(cells.size()) * (observation.view_count() * (net.cell_view[0] + net.cell_view[1]) + net.cell_out);
  for (const auto& level : net.levels) {
    for (const auto& convolutions : {level.before, level.after}) {
      for (const double work : convolutions) sum += double(cells.size()) * work;
    }
    cells = cells.coarsen();
    sum += double(cells.size()) * (level.down + level.up);
  }
  return sum;
}

/// Returns the multiply-adds of tracking a frame to its two neighbours.
double tracking_work(const TrackableFrame& frame) {
  // A search for matches compares each sample with a window of surfels.
  constexpr double kSearches = 5, kSurfelsPerSearch = 81, kWorkPerSurfel = 6;
  // A Gauss-Newton step runs conjugate gradients over the samples, and over the graph's edges.
  constexpr double kCoarseSteps = 6, kFineSteps = 3, kIterationsPerStep = 8;
  constexpr double kWorkPerSample = 64, kEdgesPerNode = 7, kWorkPerEdge = 12;

  const auto step_work = [](const GraphView& graph) {
    return kIterationsPerStep * (kWorkPerSample * graph.samples() + kEdgesPerNode * kWorkPerEdge * graph.node_count);
  };
  double sum = 0;
  for (const auto& [coarse, fine] : build_graphs(TrackableSurfaces::of(frame))) {
    const double search_work = kSearches * kSurfelsPerSearch * kWorkPerSurfel * coarse.view.samples();
    sum += 2 * (search_work + kCoarseSteps * step_work(coarse.view) + kFineSteps * step_work(fine.view));
  }
  return sum;
}

/// Prints one member of the JSON object: the stage's work in words, and its seconds.
void print_stage(const char* stage, double amount, const char* unit, double rate) {
  std::cout << fmt::format(R"("{}": ["{:.0f} {}", {}], )", stage, amount / 1e6, unit, amount / rate);
}

void print_limits(const CaptureFolder& capture) {
  const float voxel_m = ReconstructorOptions().voxel_m;
  const PeakRates rates = measure_peak_rates();

  // The frame is reconstructed once, to count its pixels, points and vertices.
  std::vector<DepthMap> maps;
  const FrameSet given = capture.read(capture.numbers().at(1));
  Intake(capture.rig()).prepare(given, maps);
  const TrackableFrame frame(maps);
  double raw_pixels = 0, cropped_pixels = 0, measured_pixels = 0;
  for (const DepthMap& map : maps) {
    raw_pixels += double(given.views[map.camera].depth.pixels.size());
    cropped_pixels += double(map.depth_m.area());
    measured_pixels += double(measured_points(map, 1).size());
  }
  const Observation observation(maps);
  VoxelGrid grid;
  const auto points = double(sample_field(GeoNet().infer(observation), voxel_m, grid, Precision::kApproximate));
  const auto vertices = double(marching_cubes(grid).vertices.size());
  const GeoNetLayers<double, double> net{MultiplyAddCounter()};
  const ColorNetLayers<double, double> color{MultiplyAddCounter()};
  const int views = observation.view_count();

  // A raw pixel has 3 bytes. A cropped one has 29 of depth, mask, free space and five planes, written and then read.
  const double depth_bytes = 3 * raw_pixels + 2 * 29 * cropped_pixels;
  // Aligning writes and reads those once more.
  const double alignment_bytes = 2 * 29 * cropped_pixels;
  // The taps of the four plane fits, and of the erosion.
  const double psdf_work = 168 * 11 * measured_pixels + 218 * cropped_pixels;
  const double point_work = points * (views * (net.point_view[0] + net.point_view[1]) + net.merge + net.head);
  // Each voxel is a float, and each vertex comes with two faces.
  const double cubes_bytes = 4.0 * kBlockVoxels * grid.size() + 36 * vertices;
  // Cleaning up makes seven passes over the vertices and their neighbours.
  const double clean_up_bytes = 7 * 52 * vertices;
  // ColorNet runs on about half of the vertices.
  const double color_work = vertices / 2 * (views * (color.view + color.attend) + color.context);

  std::cout << "{";
  print_stage("prepare_depth", depth_bytes, "MB", rates.bytes);
  print_stage("sliding_fusion", tracking_work(frame), "M float", rates.float_multiply_adds);
  print_stage("align_views", alignment_bytes, "MB", rates.bytes);
  print_stage("encode_psdf", psdf_work, "M float", rates.float_multiply_adds);
  print_stage("geonet_cells", cell_work(observation), "M 16-bit", rates.int16_multiply_adds);
  print_stage("geonet_points", point_work, "M 16-bit", rates.int16_multiply_adds);
  print_stage("marching_cubes", cubes_bytes, "MB", rates.bytes);
  print_stage("clean_up", clean_up_bytes, "MB", rates.bytes);
  print_stage("color", color_work, "M 16-bit", rates.int16_multiply_adds);
  std::cout << fmt::format(
                   R"("rates": ["{:.0f} G float and {:.0f} G 16-bit multiply-adds, or {:.0f} GB, a second", 0]}})",
                   rates.float_multiply_adds / 1e9, rates.int16_multiply_adds / 1e9, rates.bytes / 1e9)
            << '\n';
}

}  // namespace
}  // namespace vrecon

int main(int argc, char** argv) try {
  vrecon::keep_freed_memory();
  if (argc != 2) throw std::invalid_argument("expected a capture folder");
  vrecon::print_limits(vrecon::CaptureFolder(argv[1]));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
