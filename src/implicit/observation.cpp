#include <vrecon/implicit/observation.hpp>

#include "implicit/carving.hpp"

namespace vrecon {

Observation::Observation() : cells_(std::make_shared<CellSet>()) {}

Observation::Observation(std::span<const DepthMap> maps) {
  Carving carving = carve(maps);
  cells_ = std::make_shared<CellSet>(std::move(carving.cells));
  floor_m_ = carving.floor_m;
  for (const DepthMap& map : maps) views_.push_back(encode_psdf(map));
}

void Observation::keep_cells(std::span<const Vec3i> cells) { cells_ = std::make_shared<CellSet>(cells, device()); }

Device Observation::device() const { return cells_->device(); }

Observation Observation::to(Device device) const {
  Observation moved;
  moved.cells_ = std::make_shared<CellSet>(cells_->cells().download(), device);
  moved.floor_m_ = floor_m_;
  for (const PsdfImage& view : views_) moved.views_.push_back({.crop = view.crop, .pixels = view.pixels.to(device)});
  return moved;
}

EncodePoints Observation::encoder(const Vec3* points_m, float* features) const {
  EncodePoints kernel{.view_count = view_count(), .floor_m = floor_m_, .points_m = points_m, .features = features};
  std::ranges::transform(views_, kernel.views.begin(), &PsdfImage::view);
  return kernel;
}

Field make_field(DistanceFunction function, const Observation& observation) {
  const std::shared_ptr<const CellSet> cells =
      observation.device() == Device::kCpu ? observation.cells_ : observation.to(Device::kCpu).cells_;
  return make_field(std::move(function), cells->boxes_m(), [cells, lookup = cells->lookup()](const Vec3& point_m) {
    return point_m.allFinite() && lookup.covers(point_m);
  });
}

}  // namespace vrecon
