#include "segmentation/person_net.hpp"

#include "nn/dense.hpp"
#include "segmentation/person_net_layers.hpp"

namespace vrecon {
namespace {

struct FeatureImage {
  int width = 0, height = 0;
  Buffer<float> values;

  std::int64_t area() const { return std::int64_t{width} * height; }
};

/// Lists, for each pixel of a convolution's output, the input pixels that it reads; -1 is beyond the border.
std::vector<int> list_windows(const FeatureImage& input, int side, int stride) {
  const int padding = (side - stride) / 2;
  std::vector<int> sources(input.area() / stride / stride * side * side);
  auto source = sources.begin();
  for (int top = -padding; top + padding < input.height; top += stride) {
    for (int left = -padding; left + padding < input.width; left += stride) {
      for (int y = top; y < top + side; ++y) {
        for (int x = left; x < left + side; ++x)
          *source++ = x >= 0 && y >= 0 && x < input.width && y < input.height ? y * input.width + x : -1;
      }
    }
  }
  return sources;
}

FeatureImage apply_layer(const Dense& layer, const FeatureImage& input, bool relu, const FeatureImage* addend) {
  const int side = round_int(std::sqrt(float(layer.shape.taps))), stride = side == 2 ? 2 : 1;
  FeatureImage output{input.width / stride, input.height / stride};
  output.values = {Device::kCpu, output.area() * layer.shape.outputs};
  const std::vector<int> sources = list_windows(input, side, stride);
  const QuantisedInput quantised_input(input.values);
  QuantisedLinear kernel = layer.kernel(input.values.data(), relu, output.values.data(),
                                        addend != nullptr ? addend->values.data() : nullptr);
  kernel.neighbours = sources.data();
  kernel.neighbour_count = layer.shape.taps;
  kernel.quantised_input = &quantised_input;
  run(Device::kCpu, output.area(), kernel);
  return output;
}

FeatureImage enlarge_onto(const FeatureImage& coarse, FeatureImage& fine) {
  const std::int64_t channels = fine.values.size() / fine.area();
  for (int y = 0; y < fine.height; ++y) {
    for (int x = 0; x < fine.width; ++x) {
      const float* above = coarse.values.data() + (y / 2 * coarse.width + x / 2) * channels;
      float* own = fine.values.data() + (y * fine.width + x) * channels;
      VRECON_VECTORIZE
      for (std::int64_t c = 0; c < channels; ++c) own[c] = std::max(own[c] + above[c], 0.0f);
    }
  }
  return std::move(fine);
}

}  // namespace

struct PersonNet::Network : PersonNetLayers<Dense> {
  explicit Network(const TensorFile& weights) : PersonNetLayers(WeightsLoader(weights, kFormat, Device::kCpu)) {}
};

PersonNet::PersonNet(const TensorFile& weights) : network_(std::make_shared<Network>(weights)) {}

PersonNet::Answer PersonNet::infer(const LevelView& view) const {
  FeatureImage features{view.depth_m.width, view.depth_m.height};
  features.values = {Device::kCpu, features.area() * kPersonFeatures};
  encode_person_features(view, features.values);
  const auto [person, turn] = network_->forward(features, apply_layer, enlarge_onto);

  // Both outputs are padded with zeros to kChannelStep channels.
  Answer answer{{person.width, person.height}};
  for (std::int64_t i = 0; i < person.area(); ++i) answer.log_odds.pixels[i] = person.values[i * kChannelStep];
  Eigen::Array4f scores = Eigen::Array4f::Zero();
  for (std::int64_t i = 0; i < turn.area(); ++i) scores += Eigen::Array4f(&turn.values[i * kChannelStep]);
  scores = (scores - scores.maxCoeff()) / float(turn.area());
  Eigen::Array4f::Map(answer.turns.data()) = scores - std::log(scores.exp().sum());
  return answer;
}

}  // namespace vrecon
