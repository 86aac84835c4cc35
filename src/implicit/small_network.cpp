#include <vrecon/implicit/geonet.hpp>

#include "implicit/dense.hpp"
#include "implicit/network_kernels.hpp"

namespace vrecon {

class GeoNet::Network : GeoNetLayers<Dense, Buffer<float>> {
 public:
  Network(const TensorFile& weights, Device device) : GeoNetLayers(Loader(weights, kFormat, device)) {}

  Device device() const { return readout.device(); }

  /// The U-Net: one row of features for each of the observation's cells.
  Buffer<float> describe_cells(const Observation& observation) const {
    const Buffer<Vec3> centers_m = observation.cells().centers_m();
    Buffer<float> features(device(), centers_m.size() * kPooled);
    const EncodePoints encoder = observation.encoder(nullptr, nullptr);
    in_batches(device(), centers_m.size(), floats_for(encoder),
               [&](std::int64_t first, std::int64_t count, float* memory, const auto& step) {
                 pool(cell_view, encoder, centers_m.data() + first, count, memory, features.data() + first * kPooled,
                      step);
               });
    return cell_out(run_level(0, observation.cells(), std::move(features)), false);
  }

  /// The decoder. The pointers are into the device's memory.
  void decode(const Observation& observation, const Buffer<float>& features, const Vec3* points_m, std::int64_t all,
              float* distances_m) const {
    const CellLookup cells = observation.cells().lookup();
    const EncodePoints encoder = observation.encoder(nullptr, nullptr);
    in_batches(device(), all, floats_for(encoder),
               [&](std::int64_t first, std::int64_t count, float* memory, const auto& step) {
                 float* narrow = memory + count * encoder.view_count * 2 * kPooled;
                 pool(point_view, encoder, points_m + first, count, memory, narrow, step);
                 step(count, Interpolate{features.data(), kMerged, cells, points_m + first, memory});
                 step(count, merge.kernel(narrow, true, memory, memory));
                 step(count, head.kernel(memory, true, narrow));
                 step(count, ReadOut{narrow, readout.data(), cells, points_m + first, distances_m + first});
               });
  }

 private:
  static int floats_for(const EncodePoints& encoder) { return encoder.view_count * (2 * kPooled + kViewHidden); }

  template <class Step>
  static void pool(const ViewLayers& layers, EncodePoints encoder, const Vec3* points_m, std::int64_t count,
                   float* memory, float* pooled, const Step& step) {
    const std::int64_t rows = count * encoder.view_count;
    float* hidden = memory + rows * 2 * kPooled;
    encoder.points_m = points_m;
    encoder.features = memory;
    step(count, encoder);
    step(rows, layers[0].kernel(memory, true, hidden));
    step(rows, layers[1].kernel(hidden, false, memory));
    step(count, PoolViews{memory, encoder.view_count, kPooled, pooled});
  }

  Buffer<float> gather(const Buffer<float>& input, const Buffer<int>& indices, int channels,
                       const float* addend) const {
    Buffer<float> output(device(), indices.size() * channels);
    launch(device(), indices.size(), GatherRows{input.data(), indices.data(), channels, addend, output.data()});
    return output;
  }

  Buffer<float> run_level(std::size_t depth, const CellSet& cells, Buffer<float> features) const {
    const Level& level = levels[depth];
    const Buffer<int> neighbours = cells.neighbours();
    for (const Dense& conv : level.before) features = conv(features, true, features.data(), neighbours.data());
    if (depth + 1 == levels.size()) return features;

    const CellSet coarse = cells.coarsen();
    const int channels = level.down.shape.inputs / 8;
    const Buffer<float> context =
        run_level(depth + 1, coarse, level.down(gather(features, cells.children_of(coarse), channels, nullptr), true));
    features = gather(level.up(context, false), cells.slots_in(coarse), channels, features.data());
    for (const Dense& conv : level.after) features = conv(features, true, features.data(), neighbours.data());
    return features;
  }
};

GeoNet::GeoNet(const TensorFile& weights, Device device) : network_(std::make_shared<Network>(weights, device)) {}

Field GeoNet::infer(const Observation& observation) const {
  if (observation.cells().size() == 0)
    return {{}, [](std::span<const Vec3>, std::span<float> distances_m) {
              std::ranges::fill(distances_m, kDistanceLimitM);
            }};
  if (observation.device() != network_->device()) throw Error("GeoNet and its observation are on different devices");
  const auto features = std::make_shared<const Buffer<float>>(network_->describe_cells(observation));
  Field field{observation.cells().boxes_m()};
  if (network_->device() == Device::kCuda) {
    field.evaluate_on_gpu = [network = network_, features, &observation](const Buffer<Vec3>& points_m,
                                                                         Buffer<float>& distances_m) {
      network->decode(observation, *features, points_m.data(), points_m.size(), distances_m.data());
    };
    return field;
  }
  // The CPU saves itself the points outside the cells.
  field.evaluate = [network = network_, features, &observation](std::span<const Vec3> points_m,
                                                                std::span<float> distances_m) {
    std::vector<Vec3> asked;
    asked.reserve(points_m.size());
    const CellLookup cells = observation.cells().lookup();
    detail::with_best_instructions([&] {
      for (std::size_t i = 0; i < points_m.size(); ++i)
        distances_m[i] = cells.covers(points_m[i]) ? 0 : kDistanceLimitM;
    });
    for (std::size_t i = 0; i < points_m.size(); ++i) {
      if (distances_m[i] == 0) asked.push_back(points_m[i]);
    }
    std::vector<float> answers(asked.size());
    network->decode(observation, *features, asked.data(), std::ssize(asked), answers.data());
    for (auto answer = answers.begin(); float& distance_m : distances_m) {
      if (distance_m == 0) distance_m = *answer++;
    }
  };
  return field;
}

}  // namespace vrecon
