#include <numeric>

#include "implicit/network_kernels.hpp"
#include "implicit/paper_architecture.hpp"
#include "implicit/shape_network.hpp"
#include "nn/dense.hpp"
#include "nn/image_kernels.hpp"

namespace vrecon {
namespace {

/// HrNet's backend.
struct Images {
  struct Map {
    int side = 0;
    Buffer<float> values;

    int channels() const { return int(values.size() / (std::int64_t{side} * side)); }
  };
  const Dense* next;

  Map convolve(const Map& map, const Convolution& conv, const Map* addend) {
    const Dense& layer = *next++;
    const Device device = map.values.device();
    const std::int64_t pixels = std::int64_t{map.side / conv.stride} * (map.side / conv.stride);
    const int inputs = layer.shape.taps * layer.shape.inputs;
    Buffer<float> unfolded(device, conv.side == 1 ? 0 : pixels * inputs);
    if (conv.side > 1)
      launch(device, 9 * pixels,
             UnfoldPixels{map.values.data(), map.side, map.channels(), conv.stride, unfolded.data()});
    Map result{map.side / conv.stride, {device, pixels * layer.shape.outputs}};
    run(device, pixels,
        Linear{conv.side == 1 ? map.values.data() : unfolded.data(), inputs, layer.shape.outputs, layer.weights.data(),
               layer.bias.data(), nullptr, addend != nullptr ? addend->values.data() : nullptr, conv.relu,
               result.values.data()});
    return result;
  }

  static Map add_enlarged(const Map& coarse, const Map& fine, bool relu) {
    Map sum{fine.side, {fine.values.device(), fine.values.size()}};
    launch(fine.values.device(), std::int64_t{fine.side} * fine.side,
           AddEnlarged{coarse.values.data(), fine.values.data(), fine.side, fine.side / coarse.side, fine.channels(),
                       relu, sum.values.data()});
    return sum;
  }
};

class PaperNetwork : public ShapeNetwork, PaperLayers<Dense, Buffer<float>> {
 public:
  PaperNetwork(const TensorFile& weights, Device device) : PaperLayers(Loader(weights, kFormat, device)) {}

  Device device() const override { return readout.device(); }

  Decoder encode(const Observation& observation) const override {
    constexpr std::int64_t kMapValues = std::int64_t{kMapSide} * kMapSide * kFeatures;
    const FramedViews views(observation);
    Buffer<float> maps(device(), views.count * kMapValues);
    for (int v = 0; v < views.count; ++v) {
      Images::Map image{kImageSide, {device(), std::int64_t{kImageSide} * kImageSide * kChannelStep, 0}};
      launch(device(), kImageSide, kImageSide, DrawDepthImage{views.all[v], kChannelStep, image.values.data()});
      Images backend{encoder.data()};
      const Images::Map map = HrNet(backend)(image, kFeatures);
      copy(device(), maps.data() + v * kMapValues, device(), map.values.data(), kMapValues * sizeof(float));
    }
    return [this, views, cells = observation.cells().lookup(), maps = std::move(maps)](
               const Vec3* points_m, std::int64_t count, float* distances_m) {
      decode(views, cells, maps, points_m, count, distances_m);
    };
  }

 private:
  void decode(const FramedViews& views, const CellLookup& cells, const Buffer<float>& maps, const Vec3* points_m,
              std::int64_t all, float* distances_m) const {
    in_batches(device(), all, 2 * views.count * kHidden,
               [&](std::int64_t first, std::int64_t count, float* one, const auto& step) {
                 const std::int64_t rows = count * views.count;
                 float *other = one + rows * kHidden, *cues = other + rows * kFeatures;
                 float* places = cues + rows * kChannelStep;
                 step(count, LocatePoints{views, points_m + first, places, cues});
                 step(rows, SampleImages{maps.data(), places, views.count, kMapSide, kFeatures, other});
                 step(rows, from_cues.kernel(cues, false, one));
                 step(rows, from_features.kernel(other, true, one, one));
                 step(rows, view.kernel(one, true, other));
                 step(count, AverageViews{other, views.count, kHidden, one});
                 step(count, merge.kernel(one, true, other));
                 step(count, head.kernel(other, true, one));
                 step(count, ReadOut{one, readout.data(), cells, points_m + first, distances_m + first});
               });
  }
};

}  // namespace

FramedViews::FramedViews(const Observation& observation) : count(observation.view_count()) {
  const std::vector<Vec3> centers_m = observation.cells().centers_m().download();
  const Vec3 middle_m = std::accumulate(centers_m.begin(), centers_m.end(), Vec3(0, 0, 0)) / float(centers_m.size());
  const EncodePoints encoder = observation.encoder(nullptr, nullptr);
  for (int v = 0; v < count; ++v) {
    const Viewpoint& viewpoint = encoder.views[v].crop.viewpoint;
    const Vec2 size_px(float(viewpoint.lens.width), float(viewpoint.lens.height));
    all[v] = {encoder.views[v], (size_px.array() - size_px.maxCoeff() - 1) / 2, size_px.maxCoeff(),
              viewpoint.rotation.row(2).dot(middle_m - viewpoint.center_m)};
  }
}

std::shared_ptr<const ShapeNetwork> load_paper_network(const TensorFile& weights, Device device) {
  return std::make_shared<PaperNetwork>(weights, device);
}

}  // namespace vrecon
