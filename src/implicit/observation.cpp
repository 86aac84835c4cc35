#include <algorithm>
#include <vrecon/core/parallel.hpp>
#include <vrecon/implicit/carving.hpp>
#include <vrecon/implicit/observation.hpp>

namespace vrecon {

void Observation::encode(std::span<const DepthMap> maps) {
  std::vector<Vec3> points_m;
  for (const DepthMap& map : maps) std::ranges::copy(measured_points(map, 3), std::back_inserter(points_m));
  cells_ = carve(maps, points_m);
  if (!points_m.empty()) {
    const auto low = points_m.begin() + std::ssize(points_m) / 500;  // Not the very lowest, which may be an outlier.
    std::ranges::nth_element(points_m, low, {}, [](const Vec3& point) { return point.y(); });
    floor_m_ = low->y();
  }
  encoders_.resize(std::max(encoders_.size(), maps.size()));
  views_.clear();
  for (std::size_t v = 0; v < maps.size(); ++v) views_.push_back(encoders_[v].encode(maps[v]));
}

}  // namespace vrecon
