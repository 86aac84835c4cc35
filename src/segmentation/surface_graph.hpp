#pragma once

#include "segmentation/background_model.hpp"
#include "segmentation/capture_volume.hpp"

namespace vrecon {

/// One pixel of one camera's level view, as a small piece of surface in the world.
struct SurfacePatch {
  Vec3 point_m;
  float depth_m = 0;
  float height_m = 0;  ///< Above the floor, and very large if no floor is known.
  float log_odds = 0;  ///< That it is part of a person, from all cameras that see it.
  int cell = 0;
  std::uint8_t camera = 0;
  bool has_moved = false;  ///< Its place was seen to be empty at another time.
  bool is_steady = false;  ///< It was in its place for most of the capture.

  /// Returns the area of the pixel at its depth, facing the camera.
  float area_m2() const { return square(depth_m / kLevelFocalPx); }
};

/// Patches that hang together, with their sums.
struct Component {
  std::vector<int> patches;
  Box box_m;
  float area_m2 = 0, moved_area_m2 = 0, steady_area_m2 = 0;
  float mean_log_odds = 0;
  float lowest_m = std::numeric_limits<float>::max();

  bool has_moved() const { return 2 * moved_area_m2 > area_m2; }

  /// A thing that moves slowly has steady parts, so nearly all of it must be.
  bool is_steady() const {
    constexpr float kLeastSteadyShare = 0.85f;
    return steady_area_m2 > kLeastSteadyShare * area_m2;
  }
};

/// All that the cameras see in one frame apart from the room itself, and what touches what.
class SurfaceGraph {
 public:
  static constexpr int kNoPatch = -1;

  SurfaceGraph(const Rig& rig, std::span<const BackgroundModel> backgrounds, std::span<const MarkedView> views,
               const CaptureVolume& volume, const std::optional<Plane>& floor);

  const std::vector<SurfacePatch>& patches() const { return patches_; }

  /// For each pixel of a camera's level view, its patch. It is empty if the camera has no image.
  const Image<int>& patches_of(std::size_t camera) const { return patch_images_[camera]; }

  /// Pairs of patches that are neighbours in an image, with no step in depth between them.
  const std::vector<std::pair<int, int>>& edges() const { return edges_; }

  /// Splits the patches whose entry in `included` is true into components. Patches hang together by edges, and also if
  /// they are within a few centimetres of each other, which joins what different cameras see.
  std::vector<Component> components(const std::vector<bool>& included) const;

 private:
  void add_view(const Camera& camera, const BackgroundModel& background, const MarkedView& view,
                const CaptureVolume& volume, const std::optional<Plane>& floor);
  void sort_into_cells();
  void share_evidence();

  std::vector<SurfacePatch> patches_;
  std::vector<Image<int>> patch_images_;
  std::vector<std::pair<int, int>> edges_;
  int cell_count_ = 0;
  std::vector<std::pair<int, int>> adjacent_cells_;
};

}  // namespace vrecon
