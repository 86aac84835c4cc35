#pragma once

#include "segmentation/surface_graph.hpp"

/// Decides which patches of a frame are the subjects'.
namespace vrecon {

/// Areas are those of the pixels, facing the cameras, and are summed over the cameras. An adult has about 0.6 m2 in
/// each.
struct SelectionOptions {
  /// This is added to the log-odds of a patch that has moved, since few things but people do.
  float motion_log_odds = 2;

  /// A patch's evidence is its area times what its log-odds exceed this by. Where PersonNet takes furniture for a
  /// person, it is seldom surer.
  float doubtful_log_odds = 1;

  /// A component is a person if it has this much evidence for each camera that looks its way. A head that PersonNet is
  /// sure of passes, and so does a whole body that it is only fairly sure of.
  float least_evidence_m2 = 0.1f;

  /// What PersonNet mistakes is mostly a part of some larger piece of furniture. So the evidence of a component counts
  /// for more if it makes up this share of all that it hangs together with.
  float standing_free_share = 0.7f, standing_free_weight = 2;

  /// Something that touches a person is a part of them, unless its mean log-odds are lower than this.
  float surely_furniture_log_odds = -1.5f;

  /// A weaker component this near to a person is a part of them that something cuts off from the rest.
  float limb_reach_m = 0.35f;

  /// Something that touches a person and not the floor is carried, up to the first size if it moves and else the
  /// second.
  float largest_carried_m2 = 0.6f, largest_held_still_m2 = 0.05f;

  /// A loose thing is taken as thrown within the first distance of a person if it moves, and else within the second.
  float throw_reach_m = 3, float_reach_m = 0.75f;

  float smallest_thing_m2 = 0.004f;  ///< A tennis ball, seen by two cameras, is just larger.
};

struct Selection {
  std::vector<bool> is_subject;  ///< For each patch.

  /// Somebody is inside the ring of cameras, or moves about on the stage. Still onlookers at its edge do not count.
  bool has_performer = false;
};

/// Selects the people on the stage, and what they carry or throw.
Selection select_people(const SurfaceGraph& graph, const Stage& stage, const SelectionOptions& options = {});

/// Adds the thing that the cameras are aimed at, if there is one.
void select_middle_thing(const SurfaceGraph& graph, const Stage& stage, Selection& selection);

/// Selects everything on the stage but specks.
Selection select_all(const SurfaceGraph& graph, const Stage& stage, const SelectionOptions& options = {});

}  // namespace vrecon
