#pragma once

#include <functional>
#include <optional>

#include "core/random.hpp"
#include "synth/makehuman.hpp"

namespace vrecon {

/// Returns a coloured scene at any moment. Y is up and the floor is at y = 0.
using Performance = std::function<Mesh(float time_s)>;

/// Which share of the avatars, garments and motions to draw from. Training never sees those kept for validation.
enum class Split : std::uint8_t { kTraining, kValidation };

struct CastOptions {
  int people = 1;      ///< 1 or 2.
  bool props = false;  ///< Adds one thing, which is carried or, if it is large, stands on the floor.
  Split split = Split::kValidation;
};

/// A folder of bodies, clothes, motions and props (docs/training.md), from which random performances are made.
class Cast {
 public:
  explicit Cast(const Path& folder);

  /// Makes a random dressed and coloured person, at rest.
  Figure dress(Split split, Random& random) const;

  /// Makes random people go through random motions. The result refers to this Cast, which must outlive it.
  Performance perform(const CastOptions& options, Random& random) const;

 private:
  Cast(const Path& folder, const std::map<std::string, JointNames>& joint_map);
  Figure dress_makehuman(Split split, Random& random) const;

  MakeHuman makehuman_;
  std::vector<Figure> avatars_;
  std::vector<Motion> captured_;              ///< Motion capture of one person.
  std::vector<Motion> animated_;              ///< Game animations.
  std::vector<std::array<Motion, 2>> duets_;  ///< Motion capture of two partners at once.
  std::vector<Mesh> props_;
};

}  // namespace vrecon
