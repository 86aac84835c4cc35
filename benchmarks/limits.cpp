// limits_benchmark CAPTURE: the least time in which one core could do each stage of the capture's second frame, as
// JSON. That is its multiply-adds at the rate of a matrix product in the cache, or its bytes at the rate of a large
// copy.
#include <iostream>
#include <vrecon/core/progress.hpp>
#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/geometry/field_sampling.hpp>
#include <vrecon/geometry/marching_cubes.hpp>
#include <vrecon/implicit/geonet.hpp>
#include <vrecon/io/capture_folder.hpp>
#include <vrecon/sensor/intake.hpp>

#include "fusion/tracking.hpp"
#include "implicit/architecture.hpp"
#include "nn/quantised_linear.hpp"

namespace vrecon {
namespace {

/// The Maker whose layers are their counts of multiply-adds.
struct Counter {
  static double layer(const std::string& /*name*/, const LayerShape& shape) {
    return shape.taps * shape.inputs * shape.outputs;
  }
  static double vector(const std::string& /*name*/, int size, float /*limit*/) { return size; }
};

template <class Work>
double best_rate(double amount, const Work& work) {
  double least = 1e9;
  for (int attempt = 0; attempt < 30; ++attempt) {
    const Stopwatch clock;
    work();
    least = std::min(least, clock.seconds());
  }
  return amount / least;
}

double cell_work(const Observation& observation) {
  const GeoNetLayers<double, double> net{Counter()};
  CellSet cells = observation.cells();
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

/// To two neighbours: searches among 81 surfels, and steps of 8 iterations over the samples and about 7 edges a node.
double tracking_work(const TrackableFrame& frame) {
  const auto step = [](const GraphView& graph) { return 8.0 * (64 * graph.samples() + 7 * 12 * graph.node_count); };
  double sum = 0;
  for (const auto& [coarse, fine] : build_graphs(frame.surfaces()))
    sum += 2 * (5.0 * 81 * 6 * coarse.view.samples() + 6 * step(coarse.view) + 3 * step(fine.view));
  return sum;
}

void print_limits(const CaptureFolder& capture) {
  constexpr int kRows = 96, kWidth = 96;
  const std::vector<float> values(std::size_t{kRows} * kWidth, 0.5f);
  std::vector<float> output = values;
  const Linear layer{values.data(), kWidth,  kWidth, values.data(), values.data(),
                     nullptr,       nullptr, true,   output.data()};
  const QuantisedWeights quick(values, kWidth);
  const double floats = best_rate(kRows * kWidth * kWidth, [&] { apply(layer, 0, kRows); });
  const double wholes = best_rate(kRows * kWidth * kWidth, [&] { apply(QuantisedLinear{layer, &quick}, 0, kRows); });
  const Buffer<char> large(Device::kCpu, 1 << 26, 1);
  Buffer<char> other = large;
  const double bytes =
      best_rate(2 << 26, [&] { copy(Device::kCpu, other.data(), Device::kCpu, large.data(), large.size()); });

  std::vector<DepthMap> maps;
  const FrameSet given = capture.read(capture.numbers().at(1));
  Intake(capture.rig()).prepare(given, maps);
  const TrackableFrame frame(maps);
  double raw = 0, cropped = 0, measured = 0;
  for (const DepthMap& map : maps) {
    raw += double(given.views[map.camera].depth.pixels.size());
    cropped += double(map.depth_m.area());
    measured += double(measured_points(map, 1).size());
  }
  const Observation observation(maps);
  VoxelGrid grid;
  const auto points = double(sample_field(GeoNet().infer(observation), 0.005f, grid, Precision::kApproximate));
  const auto vertices = double(marching_cubes(grid).vertices.size());
  const GeoNetLayers<double, double> net{Counter()};
  const ColorNetLayers<double, double> color{Counter()};
  const int views = observation.view_count();

  std::cout << "{";
  const auto print = [](const char* stage, double amount, const char* unit, double rate) {
    std::cout << fmt::format(R"("{}": ["{:.0f} {}", {}], )", stage, amount / 1e6, unit, amount / rate);
  };
  print("prepare_depth", 3 * raw + 2 * 29 * cropped, "MB", bytes);  // Depth, mask, free space and five planes.
  print("sliding_fusion", tracking_work(frame), "M float", floats);
  print("encode_psdf", 168 * 11 * measured + 218 * cropped, "M float",
        floats);  // The taps of four fits, and of eroding.
  print("geonet_cells", cell_work(observation), "M 16-bit", wholes);
  print("geonet_points", points * (views * (net.point_view[0] + net.point_view[1]) + net.merge + net.head), "M 16-bit",
        wholes);
  print("marching_cubes", 4.0 * kBlockVoxels * grid.size() + 36 * vertices, "MB", bytes);
  print("clean_up", 9 * 52 * vertices, "MB", bytes);  // Nine passes over the vertices and their neighbours.
  print("color", vertices * (views * (color.view + color.attend) + color.context), "M 16-bit", wholes);
  std::cout << fmt::format(
                   R"("rates": ["{:.0f} G float and {:.0f} G 16-bit multiply-adds, or {:.0f} GB, a second", 0]}})",
                   floats / 1e9, wholes / 1e9, bytes / 1e9)
            << '\n';
}

}  // namespace
}  // namespace vrecon

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("expected a capture folder");
  vrecon::print_limits(vrecon::CaptureFolder(argv[1]));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
