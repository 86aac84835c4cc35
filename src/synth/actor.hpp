#pragma once

#include "core/random.hpp"
#include "synth/figure.hpp"

namespace vrecon {

/// One figure going through one motion, perhaps with something in its hand or on its back.
struct Actor {
  Figure figure;
  const Motion* motion = nullptr;  ///< Must outlive the actor.
  float start_s = 0;               ///< The time in the motion at which the performance starts.
  JointRotations joint_offsets;    ///< Each joint is turned by this much more than the motion says, at all times.
  Pose world_from_motion = Pose::Identity();
  Mesh prop;  ///< Placed for the figure at rest, and moves with `prop_joint`.
  Joint prop_joint = kHips;

  /// Returns the posed figure and its prop in the world. The figure's lowest point is on the floor.
  Mesh at(float time_s) const;

  /// Draws the joint offsets, so that a few motions give many different poses.
  void draw_joint_offsets(Random& random);

  /// Turns the motion at random about its first position, and puts that position at `place_m`.
  void stand_at(const Vec3& place_m, Random& random);

  /// Makes `thing` the prop, and puts it in a hand or on the back.
  void carry(Mesh thing, Random& random);
};

}  // namespace vrecon
