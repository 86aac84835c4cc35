#pragma once

#include <vrecon/camera/frame.hpp>
#include <vrecon/segmentation/subject_finder.hpp>

#include "segmentation/selection.hpp"

namespace vrecon {

struct FoundSubjects {
  FrameSet frame;              ///< The given depth and no photos. Each view with depth has a mask; a given one is kept.
  bool has_performer = false;  ///< As in Selection.
};

/// Finds the subjects in frames that have no masks (docs/rigs.md). Several threads may use it at once.
///
/// PersonNet marks people in each camera's depth. The marks are carried into 3-D, where the cameras' opinions are
/// joined with each other and with what moves, and whole connected things are kept or dropped. Masks are then drawn
/// from that.
class SubjectSegmenter {
 public:
  /// Learns the room from a few frames, best spread over the whole capture; people may be in them. One will do. The
  /// cameras must stand alike in all of them.
  SubjectSegmenter(const Rig& rig, std::span<const FrameSet> frames, const SubjectOptions& options = {});

  FoundSubjects find_subjects(const FrameSet& frame) const;

  /// Returns whether somebody performs in this frame, as Selection::has_performer means it.
  bool has_performer(const FrameSet& frame) const;

  /// Whether the capture is one of people. If not, the thing in the middle is kept too. It starts out true if somebody
  /// performs in the frames that the room was learnt from.
  bool expects_people() const { return expects_people_; }
  void expect_people() { expects_people_ = true; }

  /// Applies small corrections to the cameras' poses.
  void set_poses(const Rig& rig) { rig_ = rig; }

  const std::optional<Plane>& floor() const { return floor_; }  ///< In the world.

 private:
  std::vector<MarkedView> mark(const FrameSet& frame) const;
  Selection select(const SurfaceGraph& graph) const;

  /// Returns the frame's depth, with masks that mark only measured pixels.
  FoundSubjects draw_masks(const FrameSet& frame, const SurfaceGraph& graph) const;

  Rig rig_;
  Keep keep_;
  SelectionOptions selection_;
  PersonNet network_;
  std::optional<Plane> floor_;
  CaptureVolume volume_;
  std::vector<BackgroundModel> backgrounds_;
  bool expects_people_ = false;
};

/// Throws if the bounds are no box, or the empty room does not fit the rig.
void validate(const SubjectOptions& options, const Rig& rig);

}  // namespace vrecon
