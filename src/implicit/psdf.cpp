#include <algorithm>
#include <vrecon/core/parallel.hpp>
#include <vrecon/implicit/psdf.hpp>

namespace vrecon {
namespace {

template <class T, class Convert>
void fill_from(const Image<T>& source, Image<float>& target, const Convert& convert) {
  target.reshape(source.width, source.height);
  std::ranges::transform(source.pixels, target.pixels.begin(), convert);
}

}  // namespace

PsdfView PsdfEncoder::encode(const DepthMap& map) {
  guess_planes(map.depth_m, map.pixel_m, guess_);
  fit_planes(map.depth_m, map.pixel_m, guess_, 2.3f, fine_);
  fit_planes(map.depth_m, map.pixel_m, guess_, 4.1f, middle_);
  fit_planes(map.depth_m, map.pixel_m, middle_, 6.9f, coarse_);

  fill_from(fine_.depth_m, nearest_m_, [](float z) { return z > 0 ? z : kFar; });
  fill_from(fine_.depth_m, negated_farthest_m_, [](float z) { return -z; });
  erode(nearest_m_, 2);
  erode(negated_farthest_m_, 2);
  fill_from(map.depth_m, to_depth_, [](float z) { return z > 0 ? 0 : kFar; });
  fill_from(map.mask, to_subject_, [](std::uint8_t masked) { return masked != 0 ? 0 : kFar; });
  fill_from(map.mask, to_background_, [](std::uint8_t masked) { return masked != 0 ? kFar : 0; });
  for (Image<float>* seeds : {&to_depth_, &to_subject_, &to_background_}) find_nearest_seeds(*seeds);

  pixels_.reshape(map.depth_m.width, map.depth_m.height);
  const GatherPsdfPixel kernel{
      fine_.view(),     middle_.view(),     coarse_.view(),        nearest_m_.view(),       negated_farthest_m_.view(),
      to_depth_.view(), to_subject_.view(), to_background_.view(), map.crop.viewpoint.lens, map.median_m,
      map.pixel_m,      pixels_.span()};
  parallel_for(pixels_.height, [&](std::int64_t y) {
    for (int x = 0; x < pixels_.width; ++x) kernel.gather(x, int(y));
  });
  return {map.crop, pixels_.view()};
}

}  // namespace vrecon
