#include "specular/environment/lookup.hpp"

namespace vrecon::specular {

Image<std::uint32_t> pack_environment(const Environment& environment, float blur_rad) {
  // ScoreNormals does not interpolate, so the texels are made a little smaller than the blur.
  constexpr float kSideTimesBlurRad = 5;
  constexpr float kMinSide = 32;
  const int side = int(clamp(kSideTimesBlurRad / blur_rad, kMinSide, kFinestSide));
  const Vec3 eye = environment.table ? environment.table->eye : Vec3::Zero();
  Image<std::uint32_t> packed(side, side);
  parallel_for(std::ssize(packed.pixels), [&](std::int64_t cell) {
    const EnvironmentHit hit = find_hit(environment, {.origin = eye, .direction = cell_direction(int(cell), side)});
    Vec4 values = hit.map->mean_and_variance(hit.direction, blur_rad);
    values.w() = std::sqrt(values.w());
    std::uint32_t texel = 0;
    for (unsigned i = 0; i < 4; ++i) texel |= std::uint32_t(round_int(255 * clamp(values[i], 0, 1))) << (8 * i);
    packed.pixels[cell] = texel;
  });
  return packed;
}

Image<Vec3> Environment::draw_panorama() const {
  constexpr int kWidthPx = 1024;
  Image<Vec3> image(kWidthPx, kWidthPx / 2, Vec3::Zero());
  parallel_for(image.height, [&](std::int64_t y) {
    for (int x = 0; x < image.width; ++x) {
      const Vec3 direction = panorama_direction((float(x) + 0.5f) / kWidthPx, (float(y) + 0.5f) / float(image.height));
      image(x, int(y)) = unit * light_of(panorama.mean_and_variance(direction, /*blur_rad=*/0).head<3>());
    }
  });
  return image;
}

}  // namespace vrecon::specular
