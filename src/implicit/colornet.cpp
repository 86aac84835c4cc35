#include "implicit/network_kernels.hpp"
#include "nn/dense.hpp"

namespace vrecon {
namespace {

/// Returns the vertices that the network is to run on. A GPU takes all, which costs it less than waiting for a count.
Buffer<int> list_open_vertices(const Buffer<int>& is_open) {
  if (is_open.device() == Device::kCuda) return count_up(Device::kCuda, is_open.size());
  Buffer<int> vertices(Device::kCpu, is_open.size());
  int count = 0;
  for (int v = 0; v < is_open.size(); ++v) {
    vertices[count] = v;
    count += is_open[v];
  }
  vertices.resize(count, 0);
  return vertices;
}

}  // namespace

struct ColorNet::Network : ColorNetLayers<Dense, Buffer<float>> {
  Network(const TensorFile& weights, Device device) : ColorNetLayers(WeightsLoader(weights, kFormat, device)) {}
};

ColorNet::ColorNet(const TensorFile& weights, Device device) : network_(std::make_shared<Network>(weights, device)) {}

void ColorNet::paint(Mesh& mesh, const Rig& rig, std::span<const DepthMap> maps,
                     std::span<const Image<Rgb>> photos) const {
  // Marching cubes makes about one and a half vertices for each square of a voxel's size.
  constexpr float kVerticesPerSquare = 1.5f, kFinestSpacingM = 0.001f, kCoarsestSpacingM = 0.1f;
  const float spacing_m = std::sqrt(kVerticesPerSquare * float(area_m2(mesh)) / float(mesh.vertices.size()));
  const DeviceMesh on_device(mesh, network_->fill.device());
  const PhotoColors colors = gather_colors(on_device, DeviceAdjacency(on_device),
                                           clamp(spacing_m, kFinestSpacingM, kCoarsestSpacingM), rig, maps, photos);
  mesh.colors = infer(colors).download();
}

Buffer<Rgb> ColorNet::infer(const PhotoColors& colors) const {
  constexpr int kWidth = Network::kWidth, kContext = Network::kContext;
  const Network& net = *network_;
  const Device device = net.fill.device();
  if (colors.samples.empty()) throw Error("no camera has both a colour image and a subject");
  if (colors.blend.device() != device) throw Error("ColorNet and its mesh are on different devices");
  const int photos = int(colors.samples.size());
  Buffer<Rgb> result(device, colors.blend.size());
  Buffer<int> is_open(device, result.size());
  launch(device, result.size(),
         SettleColors{.samples = ColorSamplesView(colors.samples),
                      .blended = colors.blend.data(),
                      .colors = result.data(),
                      .is_open = is_open.data()});
  const Buffer<int> vertices = list_open_vertices(is_open);

  const auto run_batch = [&](std::int64_t first, std::int64_t count, float* scratch, const auto& run_rows) {
    const std::int64_t rows = count * photos;
    float* features = scratch;
    float* embedding = features + rows * kColorFeatures;
    float* attention = embedding + rows * kWidth;
    float* pooled = attention + rows * 2 * kContext;
    float* context = attention;  // The attention is no longer needed once it is pooled.
    run_rows(count, EncodeColorSamples{.samples = ColorSamplesView(colors.samples),
                                       .blended = colors.blend.data(),
                                       .vertices = vertices.data() + first,
                                       .features = features});
    run_rows(rows, net.view.kernel(features, /*relu=*/true, embedding));
    run_rows(rows, net.attend.kernel(embedding, /*relu=*/false, attention));
    run_rows(count, PoolViews{.input = attention, .views = photos, .channels = kContext, .output = pooled});
    run_rows(count, net.context.kernel(pooled, /*relu=*/false, context));
    run_rows(count, MixColors{.photos = photos,
                              .features = features,
                              .embedding = embedding,
                              .pooled = pooled,
                              .context = context,
                              .sharp_score = net.sharp_score.data(),
                              .soft_score = net.soft_score.data(),
                              .fill = net.fill.data(),
                              .vertices = vertices.data() + first,
                              .is_open = is_open.data(),
                              .blended = colors.blend.data(),
                              .colors = result.data()});
  };
  const int floats_per_vertex = photos * (kColorFeatures + kWidth + 2 * kContext) + kContext;
  in_batches(device, vertices.size(), floats_per_vertex, run_batch);
  return result;
}

}  // namespace vrecon
