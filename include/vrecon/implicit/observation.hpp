#pragma once

#include <memory>
#include <vrecon/implicit/psdf.hpp>

namespace vrecon {

class CellSet;

/// This kernel writes the PSDF features of points in every view. Observation::encoder() makes it.
struct EncodePoints {
  std::array<PsdfView, kMaxCameras> views{};  ///< Only the first `view_count` are used.
  int view_count = 0;                         ///< This is the number of views.
  float floor_m = 0;                          ///< This is the y of the floor.
  const Vec3* points_m = nullptr;             ///< These are the points, in the views' device's memory.
  float* features = nullptr;                  ///< This gets points x views x kPsdfFeatures values.

  /// Writes the features of point i.
  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    for (int v = 0; v < view_count; ++v)
      views[v].encode(points_m[i], floor_m, features + (i * view_count + v) * kPsdfFeatures);
  }
};

/// This is everything that GeoNet is told about one frame: each view's PSDF image, and the cells of space in which the
/// cameras leave room for the subject.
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

  /// Returns the cells. This is for the library's own networks.
  const CellSet& cells() const { return *cells_; }
  /// Returns the device that holds the images and the cells.
  Device device() const;
  /// Returns the number of maps that it was made from.
  int view_count() const { return int(views_.size()); }

  /// Returns the kernel that writes the features of `points_m` to `features`. The observation must outlive it.
  EncodePoints encoder(const Vec3* points_m, float* features) const;

 private:
  std::vector<PsdfImage> views_;
  std::shared_ptr<const CellSet> cells_;
  float floor_m_ = 0;
};

}  // namespace vrecon
