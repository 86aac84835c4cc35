#pragma once

#include <functional>
#include <optional>

#include "core/random.hpp"
#include "synth/makehuman.hpp"

namespace vrecon {

/// A coloured scene at each moment. Y is up and the floor is at y = 0.
using Performance = std::function<Mesh(float time_s)>;

/// Avatars, garments and motions that training never sees are kept for validation.
enum class Split : std::uint8_t { kTraining, kValidation };

struct CastOptions {
  int people = 1;  ///< 1 or 2.
  bool props = false;
  Split split = Split::kValidation;
};

/// A folder of bodies, clothes, motions and props (docs/training.md), from which random performances are made.
class Cast {
 public:
  explicit Cast(const Path& folder);

  Figure dress(Split split, Random& random) const;

  /// The result refers to this Cast, which must outlive it.
  Performance perform(const CastOptions& options, Random& random) const;

 private:
  Cast(const Path& folder, const std::map<std::string, JointNames>& joint_map);
  Figure dress_makehuman(Split split, Random& random) const;

  MakeHuman makehuman_;
  std::vector<Figure> avatars_;
  std::vector<Motion> captured_, animated_;
  std::vector<std::array<Motion, 2>> duets_;
  std::vector<Mesh> props_;
};

}  // namespace vrecon
