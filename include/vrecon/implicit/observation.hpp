#pragma once

#include <memory>
#include <vrecon/implicit/psdf.hpp>

namespace vrecon {

class CellSet;

/// The PSDF features of points: one row for each point and view.
struct EncodePoints {
  std::array<PsdfView, kMaxCameras> views{};
  int view_count = 0;
  float floor_m = 0;
  const Vec3* points_m = nullptr;
  float* features = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    for (int v = 0; v < view_count; ++v)
      views[v].encode(points_m[i], floor_m, features + (i * view_count + v) * kPsdfFeatures);
  }
};

/// Everything GeoNet is told about one frame.
class Observation {
 public:
  Observation();

  /// On the maps' device. Their viewpoints must be in a frame whose +Y is up.
  explicit Observation(std::span<const DepthMap> maps);

  /// Narrows the observation to a part of the scene.
  void keep_cells(std::span<const Vec3i> cells);
  Observation to(Device device) const;

  const CellSet& cells() const { return *cells_; }
  Device device() const;
  int view_count() const { return int(views_.size()); }
  EncodePoints encoder(const Vec3* points_m, float* features) const;

 private:
  std::vector<PsdfImage> views_;
  std::shared_ptr<const CellSet> cells_;
  float floor_m_ = 0;
};

}  // namespace vrecon
