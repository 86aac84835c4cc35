#include <numeric>

#include "implicit/network_kernels.hpp"
#include "implicit/paper_architecture.hpp"
#include "implicit/shape_network.hpp"
#include "nn/dense.hpp"
#include "nn/image_kernels.hpp"

namespace vrecon {
namespace {

/// The backend with which HrNet runs trained layers on one image.
struct InferenceBackend {
  struct Map {
    int side = 0;
    Buffer<float> values;

    int channels() const { return int(values.size() / (std::int64_t{side} * side)); }
  };

  const Dense* next_layer;

  Map convolve(const Map& map, const Convolution& conv, const Map* addend) {
    const Dense& layer = *next_layer++;
    const Device device = map.values.device();
    const int side = map.side / conv.stride;
    const std::int64_t pixels = std::int64_t{side} * side;
    const int inputs = layer.shape.taps * layer.shape.inputs;
    Buffer<float> unfolded(device, conv.side == 1 ? 0 : pixels * inputs);
    if (conv.side > 1) {
      launch(device, UnfoldPixels::kTaps * pixels,
             UnfoldPixels{.input = map.values.data(),
                          .side = map.side,
                          .channels = map.channels(),
                          .stride = conv.stride,
                          .output = unfolded.data()});
    }
    Map result{.side = side, .values = {device, pixels * layer.shape.outputs}};
    run(device, pixels,
        Linear{.input = conv.side == 1 ? map.values.data() : unfolded.data(),
               .inputs = inputs,
               .outputs = layer.shape.outputs,
               .weights = layer.weights.data(),
               .bias = layer.bias.data(),
               .addend = addend != nullptr ? addend->values.data() : nullptr,
               .relu = conv.relu,
               .output = result.values.data()});
    return result;
  }

  static Map add_enlarged(const Map& coarse, const Map& fine, bool relu) {
    Map sum{.side = fine.side, .values = {fine.values.device(), fine.values.size()}};
    launch(fine.values.device(), std::int64_t{fine.side} * fine.side,
           AddEnlarged{.coarse = coarse.values.data(),
                       .fine = fine.values.data(),
                       .side = fine.side,
                       .factor = fine.side / coarse.side,
                       .channels = fine.channels(),
                       .relu = relu,
                       .output = sum.values.data()});
    return sum;
  }
};

/// GeoNet in the paper's design. PaperLayers shows how its layers fit together.
class PaperNetwork : public ShapeNetwork, PaperLayers<Dense, Buffer<float>> {
 public:
  PaperNetwork(const TensorFile& weights, Device device) : PaperLayers(WeightsLoader(weights, kFormat, device)) {}

  Device device() const override { return readout.device(); }

  Decoder encode(const Observation& observation) const override {
    constexpr std::int64_t kMapValues = std::int64_t{kMapSide} * kMapSide * kFeatures;
    const FramedViews views(observation);
    Buffer<float> maps(device(), views.count * kMapValues);
    for (int v = 0; v < views.count; ++v) {
      InferenceBackend::Map image{.side = kImageSide,
                                  .values = {device(), std::int64_t{kImageSide} * kImageSide * kChannelStep, 0}};
      launch(device(), kImageSide, kImageSide,
             DrawDepthImage{.framed = views.all[v], .channels = kChannelStep, .image = image.values.data()});
      InferenceBackend backend{encoder.data()};
      const InferenceBackend::Map map = HrNet(backend)(image, kFeatures);
      copy(device(), maps.data() + v * kMapValues, device(), map.values.data(), kMapValues * sizeof(float));
    }
    return [this, views, cells = CellSet::of(observation).lookup(), maps = std::move(maps)](
               const Vec3* points_m, std::int64_t count, float* distances_m) {
      decode(views, cells, maps, points_m, count, distances_m);
    };
  }

 private:
  void decode(const FramedViews& views, const CellLookup& cells, const Buffer<float>& maps, const Vec3* points_m,
              std::int64_t point_count, float* distances_m) const {
    const auto run_batch = [&](std::int64_t first, std::int64_t count, float* scratch, const auto& run_rows) {
      // The layers take turns to write to the two halves of the scratch memory. Their first inputs lie in the second.
      const std::int64_t rows = count * views.count;
      float* ping = scratch;
      float* pong = ping + rows * kHidden;
      float* image_features = pong;
      float* cues = image_features + rows * kFeatures;
      float* places = cues + rows * kChannelStep;
      run_rows(count, LocatePoints{.views = views, .points_m = points_m + first, .places = places, .cues = cues});
      run_rows(rows, SampleImages{.images = maps.data(),
                                  .positions = places,
                                  .views = views.count,
                                  .side = kMapSide,
                                  .channels = kFeatures,
                                  .output = image_features});
      run_rows(rows, from_cues.kernel(cues, /*relu=*/false, ping));
      run_rows(rows, from_features.kernel(image_features, /*relu=*/true, ping, /*addend=*/ping));
      run_rows(rows, view.kernel(ping, /*relu=*/true, pong));
      run_rows(count, AverageViews{.input = pong, .views = views.count, .channels = kHidden, .output = ping});
      run_rows(count, merge.kernel(ping, /*relu=*/true, pong));
      run_rows(count, head.kernel(pong, /*relu=*/true, ping));
      run_rows(count, ReadOut{.head = ping,
                              .readout = readout.data(),
                              .cells = cells,
                              .points_m = points_m + first,
                              .distances_m = distances_m + first});
    };
    in_batches(device(), point_count, 2 * views.count * kHidden, run_batch);
  }
};

}  // namespace

FramedViews::FramedViews(const Observation& observation) : count(observation.view_count()) {
  const std::vector<Vec3> centers_m = CellSet::of(observation).centers_m().download();
  const Vec3 middle_m = std::accumulate(centers_m.begin(), centers_m.end(), Vec3(0, 0, 0)) / float(centers_m.size());
  const EncodePoints encoder = observation.encoder(nullptr, nullptr);
  for (int v = 0; v < count; ++v) {
    const Viewpoint& viewpoint = encoder.views[v].crop.viewpoint;
    const Vec2 size_px(float(viewpoint.lens.width), float(viewpoint.lens.height));
    all[v] = {.view = encoder.views[v],
              .corner_px = (size_px.array() - size_px.maxCoeff() - 1) / 2,
              .side_px = size_px.maxCoeff(),
              .middle_m = viewpoint.rotation.row(2).dot(middle_m - viewpoint.center_m)};
  }
}

std::shared_ptr<const ShapeNetwork> load_paper_network(const TensorFile& weights, Device device) {
  return std::make_shared<PaperNetwork>(weights, device);
}

}  // namespace vrecon
