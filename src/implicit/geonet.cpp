#include "implicit/paper_architecture.hpp"
#include "implicit/shape_network.hpp"

namespace vrecon {
namespace {

Field empty_field() {
  return {.evaluate = [](std::span<const Vec3> /*points_m*/, std::span<float> distances_m) {
    std::ranges::fill(distances_m, kDistanceLimitM);
  }};
}

/// Evaluates a field on the CPU, where it pays to run the decoder only on the points inside the cells.
void decode_inside(const CellLookup& cells, const Decoder& decode, std::span<const Vec3> points_m,
                   std::span<float> distances_m) {
  constexpr float kPending = 0;  // Until the decoder has run, this distance marks the points that it is to get.
  detail::with_best_instructions([&] {
    for (std::size_t i = 0; i < points_m.size(); ++i)
      distances_m[i] = cells.covers(points_m[i]) ? kPending : kDistanceLimitM;
  });
  std::vector<Vec3> inside_m;
  inside_m.reserve(points_m.size());
  for (std::size_t i = 0; i < points_m.size(); ++i) {
    if (distances_m[i] == kPending) inside_m.push_back(points_m[i]);
  }
  std::vector<float> decoded_m(inside_m.size());
  decode(inside_m.data(), std::ssize(inside_m), decoded_m.data());
  auto next = decoded_m.begin();
  for (float& distance_m : distances_m) {
    if (distance_m == kPending) distance_m = *next++;
  }
}

}  // namespace

GeoNet::GeoNet(const TensorFile& weights, Device device) {
  const auto format = weights.metadata.find("format");
  const bool paper = format != weights.metadata.end() && format->second == PaperShape::kFormat;
  network_ = paper ? load_paper_network(weights, device) : load_small_network(weights, device);
}

Field GeoNet::infer(Observation observation) const {
  if (CellSet::of(observation).size() == 0) return empty_field();
  if (observation.device() != network_->device()) throw Error("GeoNet and its observation are on different devices");
  // Copies of the field share the network, the observation and the encoder's features.
  const auto kept = std::make_shared<const Observation>(std::move(observation));
  const auto decode = std::make_shared<const Decoder>(network_->encode(*kept));
  return field_of(*kept,
                  [network = network_, kept, decode](const Vec3* points_m, std::int64_t count, float* distances_m) {
                    (*decode)(points_m, count, distances_m);
                  });
}

Field field_of(const Observation& observation, Decoder decode) {
  Field field{.region_m = CellSet::of(observation).boxes_m()};
  if (observation.device() == Device::kCuda) {
    field.evaluate_on_gpu = [decode = std::move(decode)](const Buffer<Vec3>& points_m, Buffer<float>& distances_m) {
      decode(points_m.data(), points_m.size(), distances_m.data());
    };
  } else {
    field.evaluate = [decode = std::move(decode), &observation](std::span<const Vec3> points_m,
                                                                std::span<float> distances_m) {
      decode_inside(CellSet::of(observation).lookup(), decode, points_m, distances_m);
    };
  }
  return field;
}

}  // namespace vrecon
