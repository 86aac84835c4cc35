#pragma once

#include <memory>
#include <vrecon/geometry/field.hpp>
#include <vrecon/implicit/psdf.hpp>

namespace vrecon {

/// Writes the PSDF features of points in every view. Observation::encoder() makes it.
struct EncodePoints {
  std::array<PsdfView, kMaxCameras> views{};  ///< Only the first `view_count` are used.
  int view_count = 0;
  float floor_m = 0;               ///< The y of the floor.
  const Vec3* points_m = nullptr;  ///< On the views' device.
  float* features = nullptr;       ///< Receives points x views x kPsdfFeatures values.

  /// Writes the features of point i.
  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    for (int v = 0; v < view_count; ++v)
      views[v].encode(points_m[i], floor_m, features + (i * view_count + v) * kPsdfFeatures);
  }
};

/// Everything that GeoNet is told about one frame: each view's PSDF image, and the cells of space in which the cameras
/// leave room for the subject.
class Observation {
 public:
  /// Makes an observation with no views and no cells.
  Observation();

  /// Encodes the maps and carves the cells, on the maps' device. Their viewpoints must be in a frame whose +Y is up.
  /// Throws a FrameError if the masks mark more than 12 m across, or leave more than 4 cubic metres.
  explicit Observation(std::span<const DepthMap> maps);

  /// Replaces the cells, which narrows the observation to a part of the scene. Cell (i, j, k) is centred on (i, j, k)
  /// times 2 cm.
  void keep_cells(std::span<const Vec3i> cells);

  /// Returns a copy on a device.
  Observation to(Device device) const;

  Device device() const;
  int view_count() const { return int(views_.size()); }

  /// Returns the kernel that writes the features of `points_m` to `features`. The observation must outlive it.
  EncodePoints encoder(const Vec3* points_m, float* features) const;

 private:
  friend class CellSet;
  friend Field make_field(DistanceFunction function, const Observation& observation);
  std::vector<PsdfImage> views_;
  std::shared_ptr<const class CellSet> cells_;
  float floor_m_ = 0;
};

/// Returns the field of any function, such as a network of your own, which is asked only where the observation leaves
/// space open. The field lies on the CPU. geometry/field.hpp says how the function is called.
Field make_field(DistanceFunction function, const Observation& observation);

}  // namespace vrecon
