#include <vrecon/fusion/view_alignment.hpp>

#include "core/launch.hpp"
#include "depth/host_maps.hpp"
#include "fusion/alignment_kernels.hpp"
#include "fusion/view_warps.hpp"

namespace vrecon {
namespace {

/// Returns how many pixels a map must grow by on each side, so that its warped depth still has the filters' margin.
int border_for(const Image<Vec3>& warp, float px_per_m) {
  constexpr int kStepPx = ResampleView::kRunPx;  // With two such borders, the width stays a multiple of the margin.
  float farthest_px = 0;
  for (const Vec3& shift_m : warp.pixels)
    farthest_px = std::max(farthest_px, px_per_m * shift_m.head<2>().cwiseAbs().maxCoeff());
  return (round_int(farthest_px) + kStepPx - 1) / kStepPx * kStepPx;
}

DepthMap apply_warp(const DepthMap& map, const ViewSurface& surface, const Image<Vec3>& warp) {
  const Device device = map.device();
  const float px_per_m = 1 / map.pixel_m;
  const int border_px = border_for(warp, px_per_m);
  const int width = map.depth_m.width + 2 * border_px, height = map.depth_m.height + 2 * border_px;
  DepthMap warped{.camera = map.camera,
                  .crop = map.crop,
                  .median_m = map.median_m,
                  .pixel_m = map.pixel_m,
                  .depth_m = {device, width, height},
                  .mask = {device, width, height},
                  .hidden = {device, map.hidden.empty() ? 0 : width, map.hidden.empty() ? 0 : height},
                  .free_m = {device, width, height},
                  .warp = {.shifts_m = {device, warp}, .origin_px = float(border_px)}};
  Lens& lens = warped.crop.viewpoint.lens;
  lens.width = width;
  lens.height = height;
  lens.cx += float(border_px);
  lens.cy += float(border_px);
  warped.crop.first_px.array() += float(border_px);
  warped.crop.last_px.array() += float(border_px);
  launch(device, width / ResampleView::kRunPx, height,
         ResampleView{.given = surface.view(),
                      .given_mask = map.mask.view(),
                      .given_hidden = map.hidden.view(),
                      .warp = warped.warp.shifts_m.view(),
                      .px_per_m = px_per_m,
                      .border_px = border_px,
                      .depth_m = warped.depth_m.span(),
                      .free_m = warped.free_m.span(),
                      .mask = warped.mask.span(),
                      .hidden = warped.hidden.span()});
  return warped;
}

std::vector<ViewSurface> fit_surfaces(std::span<const DepthMap> maps) {
  std::vector<ViewSurface> surfaces(maps.size());
  for_each_on(maps[0].device(), std::ssize(maps), [&](std::int64_t v) { surfaces[v] = ViewSurface(maps[v]); });
  return surfaces;
}

}  // namespace

std::vector<DepthMap> align_views(std::vector<DepthMap> maps, const ViewAlignmentOptions& options) {
  check_settings(options);
  if (maps.size() < 2) return maps;
  const std::vector<ViewSurface> surfaces = fit_surfaces(maps);
  std::vector<Image<Vec3>> warps;
  if (maps[0].device() == Device::kCpu) {
    warps = find_view_warps(maps, surfaces, options);
  } else {
    HostMaps copies(maps);
    warps = find_view_warps(copies.get(), fit_surfaces(copies.get()), options);
  }
  std::vector<DepthMap> aligned(maps.size());
  for_each_on(maps[0].device(), std::ssize(maps),
              [&](std::int64_t v) { aligned[v] = apply_warp(maps[v], surfaces[v], warps[v]); });
  return aligned;
}

}  // namespace vrecon
