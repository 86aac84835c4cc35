#include "depth/host_maps.hpp"

namespace vrecon {
namespace {

/// Returns an image on the CPU that has the size of `source`, and the pixels that were fetched from it.
template <class T>
DeviceImage<T> fetched_image(const DeviceImage<T>& source, const Fetch<T>& pixels) {
  DeviceImage<T> image;
  image.width = source.width;
  image.height = source.height;
  image.pixels = {Device::kCpu, pixels.values()};
  return image;
}

}  // namespace

HostMaps::HostMaps(std::span<const DepthMap> maps) : maps_(maps) {
  if (maps.empty() || maps[0].device() != Device::kCuda) return;
  for (const DepthMap& map : maps) {
    fetches_.push_back({.depth_m = Fetch(map.depth_m.pixels),
                        .free_m = Fetch(map.free_m.pixels),
                        .mask = Fetch(map.mask.pixels),
                        .hidden = Fetch(map.hidden.pixels),
                        .shifts_m = Fetch(map.warp.shifts_m.pixels)});
  }
}

std::span<const DepthMap> HostMaps::get() {
  for (std::size_t m = copies_.size(); m < fetches_.size(); ++m) {
    const DepthMap& map = maps_[m];
    const Images& images = fetches_[m];
    copies_.push_back(
        {.camera = map.camera,
         .crop = map.crop,
         .median_m = map.median_m,
         .pixel_m = map.pixel_m,
         .depth_m = fetched_image(map.depth_m, images.depth_m),
         .mask = fetched_image(map.mask, images.mask),
         .hidden = fetched_image(map.hidden, images.hidden),
         .free_m = fetched_image(map.free_m, images.free_m),
         .motion_m = map.motion_m,
         .warp = {.shifts_m = fetched_image(map.warp.shifts_m, images.shifts_m), .origin_px = map.warp.origin_px}});
  }
  return fetches_.empty() ? maps_ : copies_;
}

}  // namespace vrecon
