#pragma once

#include "segmentation/subject_segmenter.hpp"

namespace vrecon {

/// What one frame shows in front of the backdrops, split into the parts that hang together in space.
class ForegroundComponents {
 public:
  struct Point {
    int pixel;
    Vec3 place_m;  ///< In the stage's frame.
    bool solid;    ///< Not at an edge, where it might be a flying pixel.
  };
  struct Part {
    Box box_m;
    int cells = 0, shared_cells = 0;
    bool kept = false;  ///< Large enough, and in the shared space.
    bool furniture = false;
    bool doubtful = false;  ///< Furniture where a subject might well be.
  };

  ForegroundComponents(const SubjectSegmenter& stage, const FrameSet& frame);

  std::vector<std::vector<Point>> points;  ///< For each camera.
  std::vector<Part> parts;

  /// Marks the parts that are furniture. This is `frames[own]`; the others show what stands still.
  void sort_out_furniture(std::span<const FrameSet> frames, std::size_t own);

  std::size_t cell_count() const { return labels_.size(); }
  int cell_of(const Vec3& place_m) const {
    const Vec3i cell = floor_int(place_m / kCellM).array() + side_ / 2;
    return (cell.z() * side_ + cell.y()) * side_ + cell.x();
  }

  /// The part at a place or right beside it, or -1.
  int part_at(const Vec3& place_m) const { return labels_[cell_of(place_m)] - 1; }
  bool is_kept(const Vec3& place_m) const { return part_at(place_m) >= 0 && parts[part_at(place_m)].kept; }

 private:
  static constexpr float kCellM = 0.05f;

  std::vector<Point> points_of(int camera, const Image<std::uint16_t>& depth) const;
  void label();

  const SubjectSegmenter& stage_;
  int side_;
  std::vector<int> labels_;  // For each cell, 1 more than its part.
};

/// Fills what the depth alone leaves out of a view's mask: cracks, dark hair and cloth, and whatever furniture hides.
/// `elsewhere_m` are points of the subjects that other cameras measured.
void complete_mask(View& view, const Camera& camera, const BackgroundModel& backdrop,
                   std::span<const Vec3> elsewhere_m);

}  // namespace vrecon
