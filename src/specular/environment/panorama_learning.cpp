#include "specular/environment/panorama_learning.hpp"

namespace vrecon::specular {

void learn_panorama(Environment& environment, std::span<const ReflectedLight> reflections, PanoramaDetail detail) {
  constexpr std::array kSides = {64, 128, 256};  // One for each PanoramaDetail.
  constexpr float kPixelsPerCell = 0.5f;         // This many trusted pixels are enough to determine a cell.
  if (reflections.empty()) return;
  ToneAccumulator accumulator(kSides[std::size_t(detail)]);
  for (const ReflectedLight& light : reflections)
    accumulator.add(light.direction, light.tone, light.weight / kPixelsPerCell);
  const ToneMap& stitched = detail == PanoramaDetail::kFine ? environment.stitched : environment.coarse_stitched;
  environment.panorama = EnvironmentMap(merge(stitched, accumulator.interpolate()));
}

}  // namespace vrecon::specular
