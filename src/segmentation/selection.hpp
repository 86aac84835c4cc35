#pragma once

#include <vrecon/segmentation/subject_finder.hpp>

#include "segmentation/surface_graph.hpp"

/// Decides which patches of a frame are the subjects'.
namespace vrecon {

struct Selection {
  std::vector<bool> is_subject;  ///< For each patch.

  /// Somebody is inside the ring of cameras, or moves about in the volume. Still onlookers at its edge do not count.
  bool has_performer = false;
};

Selection select_people(const SurfaceGraph& graph, const CaptureVolume& volume, const SelectionOptions& options = {});

/// Adds the thing that the cameras are aimed at, if there is one.
void select_middle_thing(const SurfaceGraph& graph, const CaptureVolume& volume, Selection& selection);

Selection select_all(const SurfaceGraph& graph, const CaptureVolume& volume, const SelectionOptions& options = {});

}  // namespace vrecon
