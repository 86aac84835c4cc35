#pragma once

#include <memory>
#include <vrecon/camera/frame.hpp>
#include <vrecon/core/names.hpp>
#include <vrecon/core/settings.hpp>

namespace vrecon {

/// What counts as the subject of frames that have no masks.
enum class Keep : std::uint8_t {
  /// People, and what they carry or throw. If nobody is in the whole capture, the thing in the middle.
  kPeople,
  /// Whatever in the capture volume is not the floor, a wall, the ceiling or part of the empty room.
  kAll,
};

inline constexpr Names<Keep, 2> kKeepNames = {{{"people", Keep::kPeople}, {"all", Keep::kAll}}};

/// Which connected things count as subjects. Areas are those of the pixels, facing the cameras, and are summed over the
/// cameras. An adult has about 0.6 m2 in each.
struct SelectionOptions {
  /// Added to PersonNet's log-odds for a patch that has moved, since few things but people do.
  float motion_log_odds = 2;
  /// A thing is a person if its area, times how sure PersonNet is, reaches this for each camera that looks its way. A
  /// head that PersonNet is sure of passes, and so does a whole body that it is only fairly sure of.
  float least_evidence_m2 = 0.1f;
  /// A weaker thing this near to a person is a part of them that something cuts off from the rest.
  float limb_reach_m = 0.35f;
  float largest_carried_m2 = 0.6f;      ///< Something that touches a person and moves is carried, up to this size.
  float largest_held_still_m2 = 0.05f;  ///< So is something that keeps still off the floor, up to this one.
  float throw_reach_m = 3;              ///< A loose thing that moves this near to a person was thrown.
  float smallest_thing_m2 = 0.004f;     ///< A tennis ball, seen by two cameras, is just larger.

  Settings settings() {
    return {{"motion_log_odds", &motion_log_odds, 0, 20},
            {"least_evidence_m2", &least_evidence_m2, 0, 10},
            {"limb_reach_m", &limb_reach_m, 0, 12},
            {"largest_carried_m2", &largest_carried_m2, 0, 100},
            {"largest_held_still_m2", &largest_held_still_m2, 0, 100},
            {"throw_reach_m", &throw_reach_m, 0, 12},
            {"smallest_thing_m2", &smallest_thing_m2, 0, 10}};
  }
};

/// Where to look for the subjects of frames that have no masks, and what for.
struct SubjectOptions {
  /// The capture volume, in the rig's world. Without it, that is the space in front of all cameras.
  std::optional<Box> bounds_m{};

  /// Empty, or each camera's depth image of the room with nobody in it.
  std::vector<Image<std::uint16_t>> empty_room{};

  Keep keep = Keep::kPeople;

  /// If this folder has weights for PersonNet, they replace those that come with vrecon.
  std::optional<Path> weights_folder{};

  SelectionOptions selection{};
};

class SubjectSegmenter;

/// Finds the subjects in frames that have no masks (docs/rigs.md). An Intake does this by itself. Several threads may
/// use it at once. Link vrecon::core.
class SubjectFinder {
 public:
  /// Learns the room from a few frames, best spread over the whole capture; people may be in them. One will do. If
  /// nobody is in any, the thing in the middle is a subject too.
  SubjectFinder(Rig rig, std::span<const FrameSet> frames, const SubjectOptions& options = {});

  /// Returns a mask for each camera, in its depth image's own pixels, which is 255 on the subjects. It is empty where
  /// the camera has no depth image. A mask that the frame has already is returned as it is.
  std::vector<Image<std::uint8_t>> find(const FrameSet& frame) const;

 private:
  Rig rig_;
  std::shared_ptr<const SubjectSegmenter> segmenter_;
};

}  // namespace vrecon
