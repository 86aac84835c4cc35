#include "implicit/network_kernels.hpp"
#include "implicit/shape_network.hpp"
#include "nn/dense.hpp"

namespace vrecon {
namespace {

/// The GeoNet whose weights come with vrecon. GeoNetLayers shows how its layers fit together.
class SmallNetwork : public ShapeNetwork, GeoNetLayers<Dense, Buffer<float>> {
 public:
  SmallNetwork(const TensorFile& weights, Device device) : GeoNetLayers(WeightsLoader(weights, kFormat, device)) {}

  Device device() const override { return readout.device(); }

  Decoder encode(const Observation& observation) const override {
    return [this, &observation, features = describe_cells(observation)](const Vec3* points_m, std::int64_t count,
                                                                        float* distances_m) {
      decode(observation, features, points_m, count, distances_m);
    };
  }

 private:
  /// The encoder. Returns one row of features for each of the observation's cells.
  Buffer<float> describe_cells(const Observation& observation) const {
    const Buffer<Vec3> centers_m = CellSet::of(observation).centers_m();
    Buffer<float> features(device(), centers_m.size() * kPooled);
    const EncodePoints encoder = observation.encoder(nullptr, nullptr);
    const auto run_batch = [&](std::int64_t first, std::int64_t count, float* scratch, const auto& run_rows) {
      pool_views(cell_view, encoder, centers_m.data() + first, count, scratch, features.data() + first * kPooled,
                 run_rows);
    };
    in_batches(device(), centers_m.size(), scratch_per_point(encoder), run_batch);
    return cell_out(run_level(0, CellSet::of(observation), std::move(features)), /*relu=*/false);
  }

  void decode(const Observation& observation, const Buffer<float>& cell_features, const Vec3* points_m,
              std::int64_t point_count, float* distances_m) const {
    const CellLookup cells = CellSet::of(observation).lookup();
    const EncodePoints encoder = observation.encoder(nullptr, nullptr);
    const auto run_batch = [&](std::int64_t first, std::int64_t count, float* scratch, const auto& run_rows) {
      // Each step writes to the part of the scratch memory that no later step reads.
      float* merged = scratch;
      float* pooled = scratch + count * encoder.view_count * 2 * kPooled;
      float* last_hidden = pooled;
      pool_views(point_view, encoder, points_m + first, count, scratch, pooled, run_rows);
      run_rows(count, Interpolate{.features = cell_features.data(),
                                  .channels = kMerged,
                                  .lookup = cells,
                                  .points_m = points_m + first,
                                  .output = merged});
      run_rows(count, merge.kernel(pooled, /*relu=*/true, merged, /*addend=*/merged));
      run_rows(count, head.kernel(merged, /*relu=*/true, last_hidden));
      run_rows(count, ReadOut{.head = last_hidden,
                              .readout = readout.data(),
                              .cells = cells,
                              .points_m = points_m + first,
                              .distances_m = distances_m + first});
    };
    in_batches(device(), point_count, scratch_per_point(encoder), run_batch);
  }

  static int scratch_per_point(const EncodePoints& encoder) { return encoder.view_count * (2 * kPooled + kViewHidden); }

  /// Encodes points in every view, runs an MLP on each view, and pools the views into a row of `pooled` for each point.
  template <class RunRows>
  static void pool_views(const ViewLayers& layers, EncodePoints encoder, const Vec3* points_m, std::int64_t count,
                         float* scratch, float* pooled, const RunRows& run_rows) {
    const std::int64_t rows = count * encoder.view_count;
    float* hidden = scratch + rows * 2 * kPooled;
    encoder.points_m = points_m;
    encoder.features = scratch;
    run_rows(count, encoder);
    run_rows(rows, layers[0].kernel(scratch, /*relu=*/true, hidden));
    run_rows(rows, layers[1].kernel(hidden, /*relu=*/false, scratch));
    run_rows(count, PoolViews{.input = scratch, .views = encoder.view_count, .channels = kPooled, .output = pooled});
  }

  Buffer<float> gather(const Buffer<float>& input, const Buffer<int>& indices, int channels,
                       const float* addend) const {
    Buffer<float> output(device(), indices.size() * channels);
    launch(device(), indices.size(),
           GatherRows{.input = input.data(),
                      .indices = indices.data(),
                      .channels = channels,
                      .addend = addend,
                      .output = output.data()});
    return output;
  }

  /// Runs one level of the U-Net, and by recursion all coarser ones, on a row of features for each cell.
  Buffer<float> run_level(std::size_t depth, const CellSet& cells, Buffer<float> features) const {
    const Level& level = levels[depth];
    const Buffer<int> neighbours = cells.neighbours();
    const auto convolve = [&](const std::vector<Dense>& layers) {
      for (const Dense& layer : layers)
        features = layer(features, /*relu=*/true, /*addend=*/features.data(), neighbours.data());
    };
    convolve(level.before);
    if (depth + 1 == levels.size()) return features;

    // Each parent takes in its eight children side by side, and hands a row back to each, which is added to its own.
    const CellSet coarse = cells.coarsen();
    const int channels = level.down.shape.inputs / kOctants;
    Buffer<float> parents = level.down(gather(features, cells.children_of(coarse), channels, nullptr), /*relu=*/true);
    parents = run_level(depth + 1, coarse, std::move(parents));
    features = gather(level.up(parents, /*relu=*/false), cells.slots_in(coarse), channels, features.data());
    convolve(level.after);
    return features;
  }
};

}  // namespace

std::shared_ptr<const ShapeNetwork> load_small_network(const TensorFile& weights, Device device) {
  return std::make_shared<SmallNetwork>(weights, device);
}

}  // namespace vrecon
