#include <vrecon/implicit/psdf.hpp>

#include "core/launch.hpp"
#include "implicit/psdf_kernels.hpp"

namespace vrecon {

PsdfImage encode_psdf(const DepthMap& map) {
  const Device device = map.device();
  const int width = map.depth_m.width, height = map.depth_m.height;
  const Planes guess = guess_planes(map.depth_m, map.pixel_m);
  const Planes fine = fit_planes(map.depth_m, map.pixel_m, guess, 2.3f);
  const Planes middle = fit_planes(map.depth_m, map.pixel_m, guess, 4.1f);
  const Planes coarse = fit_planes(map.depth_m, map.pixel_m, middle, 6.9f);

  std::array<DeviceImage<float>, 5> images;
  for (DeviceImage<float>& image : images) image = {device, width, height};
  auto& [nearest_m, negated_farthest_m, to_depth, to_subject, to_background] = images;
  launch(device, map.depth_m.area(),
         MarkSeeds{fine.depth_m.pixels.data(), map.mask.pixels.data(), nearest_m.pixels.data(),
                   negated_farthest_m.pixels.data(), to_depth.pixels.data(), to_subject.pixels.data(),
                   to_background.pixels.data()});
  erode(nearest_m, 2);
  erode(negated_farthest_m, 2);
  for (DeviceImage<float>* seeds : {&to_depth, &to_subject, &to_background}) find_nearest_seeds(*seeds);

  PsdfImage result{map.crop, {device, width, height}};
  launch(device, width, height,
         GatherPsdfPixel{fine.view(), middle.view(), coarse.view(), nearest_m.view(), negated_farthest_m.view(),
                         to_depth.view(), to_subject.view(), to_background.view(), map.crop.viewpoint.lens,
                         map.median_m, map.pixel_m, result.pixels.span()});
  return result;
}

}  // namespace vrecon
