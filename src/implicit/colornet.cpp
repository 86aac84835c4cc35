#include "implicit/dense.hpp"
#include "implicit/network_kernels.hpp"

namespace vrecon {

struct ColorNet::Network : ColorNetLayers<Dense, Buffer<float>> {
  Network(const TensorFile& weights, Device device) : ColorNetLayers(Loader(weights, kFormat, device)) {}
};

ColorNet::ColorNet(const TensorFile& weights, Device device) : network_(std::make_shared<Network>(weights, device)) {}

Buffer<Rgb> ColorNet::infer(const Glimpses& glimpses, const Blend& blended) const {
  const Network& net = *network_;
  const Device device = net.fill.device();
  if (blended.device() != device) throw Error("ColorNet and its mesh are on different devices");
  const int photos = int(glimpses.size());
  Buffer<Rgb> colors(device, blended.size());
  const int floats = photos * (kColorFeatures + Network::kWidth + 2 * Network::kContext) + Network::kContext;
  in_batches(device, colors.size(), floats,
             [&](std::int64_t first, std::int64_t count, float* features, const auto& step) {
               const std::int64_t rows = count * photos;
               float *own = features + rows * kColorFeatures, *shared = own + rows * Network::kWidth,
                     *context = shared + rows * 2 * Network::kContext;
               step(count, EncodeGlimpses{GlimpsesView(glimpses), blended.data(), first, features});
               step(rows, net.view.kernel(features, true, own));
               step(rows, net.attend.kernel(own, false, shared));
               step(count, PoolViews{shared, photos, Network::kContext, context});
               step(count, net.context.kernel(context, false, shared));
               step(count, MixColors{{},
                                     photos,
                                     features,
                                     own,
                                     context,
                                     shared,
                                     net.sharp_score.data(),
                                     net.soft_score.data(),
                                     net.fill.data(),
                                     blended.data() + first,
                                     colors.data() + first});
             });
  return colors;
}

}  // namespace vrecon
