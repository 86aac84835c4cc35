#include "implicit/paper_architecture.hpp"
#include "implicit/shape_network.hpp"

namespace vrecon {

GeoNet::GeoNet(const TensorFile& weights, Device device) {
  const auto format = weights.metadata.find("format");
  const bool paper = format != weights.metadata.end() && format->second == PaperShape::kFormat;
  network_ = paper ? load_paper_network(weights, device) : load_small_network(weights, device);
}

Field GeoNet::infer(Observation observation) const {
  if (observation.cells().size() == 0)
    return {{}, [](std::span<const Vec3>, std::span<float> distances_m) {
              std::ranges::fill(distances_m, kDistanceLimitM);
            }};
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
  Field field{observation.cells().boxes_m()};
  if (observation.device() == Device::kCuda) {
    field.evaluate_on_gpu = [decode = std::move(decode)](const Buffer<Vec3>& points_m, Buffer<float>& distances_m) {
      decode(points_m.data(), points_m.size(), distances_m.data());
    };
    return field;
  }
  // The CPU saves itself the points outside the cells.
  field.evaluate = [decode = std::move(decode), &observation](std::span<const Vec3> points_m,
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
    decode(asked.data(), std::ssize(asked), answers.data());
    for (auto answer = answers.begin(); float& distance_m : distances_m) {
      if (distance_m == 0) distance_m = *answer++;
    }
  };
  return field;
}

}  // namespace vrecon
