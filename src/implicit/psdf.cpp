#include <vrecon/implicit/psdf.hpp>

#include "core/launch.hpp"
#include "implicit/psdf_kernels.hpp"

namespace vrecon {

PsdfImage encode_psdf(const DepthMap& map) {
  // The surface is smoothed by fitting planes at three scales. The trained weights depend on these radii.
  constexpr float kFineRadiusPx = 2.3f, kMiddleRadiusPx = 4.1f, kCoarseRadiusPx = 6.9f;
  constexpr int kExtremesRadiusPx = 2;  // The nearest and the farthest depth are taken within this square.

  const Device device = map.device();
  const int width = map.depth_m.width, height = map.depth_m.height;
  const Planes guess = guess_planes(map.depth_m, map.pixel_m);
  const Planes fine = fit_planes(map.depth_m, map.pixel_m, guess, kFineRadiusPx);
  const Planes middle = fit_planes(map.depth_m, map.pixel_m, guess, kMiddleRadiusPx);
  const Planes coarse = fit_planes(map.depth_m, map.pixel_m, middle, kCoarseRadiusPx);

  DeviceImage<float> nearest_m(device, width, height), negated_farthest_m(device, width, height);
  DeviceImage<float> to_depth(device, width, height);
  DeviceImage<float> to_subject(device, width, height), to_background(device, width, height);
  launch(device, map.depth_m.area(),
         MarkSeeds{.depth_m = fine.depth_m.pixels.data(),
                   .mask = map.mask.pixels.data(),
                   .nearest_m = nearest_m.pixels.data(),
                   .negated_farthest_m = negated_farthest_m.pixels.data(),
                   .to_depth = to_depth.pixels.data(),
                   .to_subject = to_subject.pixels.data(),
                   .to_background = to_background.pixels.data()});
  erode(nearest_m, kExtremesRadiusPx);
  erode(negated_farthest_m, kExtremesRadiusPx);
  for (DeviceImage<float>* seeds : {&to_depth, &to_subject, &to_background}) find_nearest_seeds(*seeds);

  PsdfImage result{.crop = map.crop, .pixels = {device, width, height}};
  launch(device, width, height,
         GatherPsdfPixel{.fine = fine.view(),
                         .middle = middle.view(),
                         .coarse = coarse.view(),
                         .nearest_m = nearest_m.view(),
                         .negated_farthest_m = negated_farthest_m.view(),
                         .to_depth = to_depth.view(),
                         .to_subject = to_subject.view(),
                         .to_background = to_background.view(),
                         .lens = map.crop.viewpoint.lens,
                         .median_m = map.median_m,
                         .pixel_m = map.pixel_m,
                         .output = result.pixels.span()});
  return result;
}

}  // namespace vrecon
