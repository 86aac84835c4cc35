#include "implicit/network_kernels.hpp"
#include "nn/dense.hpp"

namespace vrecon {

struct ColorNet::Network : ColorNetLayers<Dense, Buffer<float>> {
  Network(const TensorFile& weights, Device device) : ColorNetLayers(Loader(weights, kFormat, device)) {}
};

ColorNet::ColorNet(const TensorFile& weights, Device device) : network_(std::make_shared<Network>(weights, device)) {}

void ColorNet::paint(Mesh& mesh, const Rig& rig, std::span<const DepthMap> maps,
                     std::span<const Image<Rgb>> photos) const {
  // Marching cubes makes about one and a half vertices for each square of a voxel's size.
  constexpr float kVerticesPerSquare = 1.5f, kFinestSpacingM = 0.001f, kCoarsestSpacingM = 0.1f;
  const float spacing_m = std::sqrt(kVerticesPerSquare * float(area_m2(mesh)) / float(mesh.vertices.size()));
  const DeviceMesh held(mesh, network_->fill.device());
  const PhotoColors colors = gather_colors(held, DeviceAdjacency(held),
                                           clamp(spacing_m, kFinestSpacingM, kCoarsestSpacingM), rig, maps, photos);
  if (colors.samples.empty()) throw Error("no camera has both a colour image and a subject");
  mesh.colors = infer(colors).download();
}

Buffer<Rgb> ColorNet::infer(const PhotoColors& gathered) const {
  const ColorSamples& glimpses = gathered.samples;
  const Blend& blended = gathered.blend;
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
               step(count, EncodeColorSamples{ColorSamplesView(glimpses), blended.data(), first, features});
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
