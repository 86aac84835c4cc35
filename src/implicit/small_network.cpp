#include "implicit/network_kernels.hpp"
#include "implicit/shape_network.hpp"
#include "nn/dense.hpp"

namespace vrecon {
namespace {

/// The GeoNet whose weights come with vrecon.
class SmallNetwork : public ShapeNetwork, GeoNetLayers<Dense, Buffer<float>> {
 public:
  SmallNetwork(const TensorFile& weights, Device device) : GeoNetLayers(Loader(weights, kFormat, device)) {}

  Device device() const override { return readout.device(); }

  Decoder encode(const Observation& observation) const override {
    return [this, &observation, features = describe_cells(observation)](const Vec3* points_m, std::int64_t count,
                                                                        float* distances_m) {
      decode(observation, features, points_m, count, distances_m);
    };
  }

 private:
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

}  // namespace

std::shared_ptr<const ShapeNetwork> load_small_network(const TensorFile& weights, Device device) {
  return std::make_shared<SmallNetwork>(weights, device);
}

}  // namespace vrecon
