#pragma once

#include <span>
#include <vrecon/segmentation/stage_options.hpp>

#include "segmentation/room_planes.hpp"

namespace vrecon {

/// What one camera sees when nobody is there.
struct BackgroundModel {
  Image<Vec2> rays;             ///< Each pixel's point on the plane z = 1.
  Image<float> planes_m;        ///< The depth at which a ray comes within noise of the floor, a wall or the ceiling.
  Image<float> things_m;        ///< The depth of furniture, or 0.
  Image<std::uint8_t> answers;  ///< Whether the room would give a depth here, so that a hole must be something else.
};

class ForegroundComponents;

/// A capture's room, and the space in it where subjects are looked for. It finds them in frames that have no masks.
class SubjectSegmenter {
 public:
  /// Learns the room from a few frames, best spread over the whole capture; people may be in them. One will do.
  SubjectSegmenter(const Rig& rig, std::span<const FrameSet> frames, const StageOptions& options = {});

  /// Gives a mask to each view that has depth but no mask.
  void find_subjects(FrameSet& frame) const;

  /// Takes up small corrections to the cameras' poses.
  void set_poses(const Rig& rig);

  const std::optional<Plane>& floor() const { return floor_; }  ///< In the world.

  /// The middles, in the world, of things in the shared space that were taken for furniture.
  const std::vector<Vec3>& furniture_m() const { return furniture_m_; }

 private:
  friend class ForegroundComponents;

  void place(const Rig& rig);
  void learn_furniture(std::span<const FrameSet> frames);
  void learn_furniture(const ForegroundComponents& found, const FrameSet& frame);

  Rig rig_;  ///< In the stage's frame: +Y is up, and the origin is where the cameras look.
  Pose stage_from_world_ = Pose::Identity();
  std::optional<Box> bounds_m_;
  float radius_m_ = 0;
  int least_cameras_ = 1;  ///< That see a place in the shared space.
  std::optional<Plane> floor_;
  float floor_y_m_ = -std::numeric_limits<float>::infinity();
  std::vector<BackgroundModel> backdrops_;
  std::vector<bool> furnished_;  ///< For each cell of ForegroundComponents; it catches what is too noisy for
                                 ///< BackgroundModel::things_m.
  std::vector<Vec3> furniture_m_;
};

/// The point nearest to the cameras' axes; 2 m ahead of cameras that all look one way.
Vec3 find_focus(const Rig& rig);

/// For each camera, the median of each pixel's depth over the frames; 0 where most of them have none.
std::vector<Image<std::uint16_t>> steady_depth(const Rig& rig, std::span<const FrameSet> frames);

}  // namespace vrecon
