#pragma once

#include <vrecon/color/baking.hpp>
#include <vrecon/geometry/heads.hpp>

namespace vrecon {

/// A take of one person has this many faces, and a texture of this side, unless others are asked for. That is the
/// largest texture that H.264's level 4, which every phone decodes, allows at 30 frames a second.
inline constexpr int kTakeFaces = 20000, kTakeTexturePx = 1408;

/// A coarse deformation graph finds the motion since the frame before, and a fine one that since the keyframe.
struct TakeTrackingOptions {
  /// No vertex is further from a node. The coarse nodes are a few to a limb, and the fine ones a wrist apart.
  float coarse_reach_m = 0.1f, fine_reach_m = 0.035f;
  /// The weight of an edge of each graph against a match. Higher values lag behind fast motion.
  float coarse_rigidity = 0.3f, fine_rigidity = 0.06f;
  /// An edge that is stretched this far has half its weight, so that limbs can part.
  float coarse_tear_m = 0.03f, fine_tear_m = 0.01f;
  float kept_velocity = 0.8f;  ///< Less than all, so that a limb that stops is not overshot by much.

  /// A new keyframe starts when the area that does not fit exceeds this width times the root of the whole area. That is
  /// about 120 square centimetres on one person, and stays below the area of a hand for five people.
  float misfit_width_m = 0.009f;
  /// One also starts when this much of a head is pressed out of shape: about a nose, which is more than noise does.
  float most_head_distortion_m2 = 0.0008f;

  Settings settings() {
    return {{"coarse_reach_m", &coarse_reach_m, 0.02, 1},
            {"fine_reach_m", &fine_reach_m, 0.01, 1},
            {"coarse_rigidity", &coarse_rigidity, 0, 100},
            {"fine_rigidity", &fine_rigidity, 0, 100},
            {"coarse_tear_m", &coarse_tear_m, 1e-4, 1},
            {"fine_tear_m", &fine_tear_m, 1e-4, 1},
            {"kept_velocity", &kept_velocity},
            {"misfit_width_m", &misfit_width_m},
            {"most_head_distortion_m2", &most_head_distortion_m2}};
  }
};

struct TakeOptions {
  std::optional<int> faces;  ///< Of each keyframe. Unless it is set, there are kTakeFaces for each person's area.
  int texture_px = kTakeTexturePx;
  TakeTrackingOptions tracking;
  HeadOptions heads;
  BakingOptions baking;

  Settings settings() {
    return join_settings({{"take", tracking.settings()}, {"heads", heads.settings()}, {"baking", baking.settings()}});
  }
};

/// Turns the unrelated meshes of consecutive frames into a tracked sequence (after Collet et al. 2015). It deforms a
/// keyframe's mesh, with its atlas, onto each later frame, and starts a new keyframe where that no longer fits. A
/// TakeWriter does this by itself. Link vrecon::io.
class TakeTracker {
 public:
  explicit TakeTracker(const TakeOptions& options = {});
  ~TakeTracker();
  TakeTracker(TakeTracker&&) noexcept;
  TakeTracker& operator=(TakeTracker&&) noexcept;

  /// Adds the next frame, and returns whether it has become a keyframe. A frame without colour keeps that of the one
  /// before. Throws a FrameError if a keyframe cannot be simplified or laid out; tracking can then go on.
  bool add(const Painter& frame, bool as_keyframe = false);

  /// Makes the next frame a keyframe that owes nothing to the earlier ones.
  void forget();

  /// Returns whether any frame since the start, or since forget(), had colour.
  bool has_color() const;

  /// @{
  /// Of the frame that was added last. Throws an Error if there is none.
  const Mesh& mesh() const;
  const Texture& texture() const;
  /// @}

 private:
  struct State;
  const State& state() const;

  TakeOptions options_;
  std::unique_ptr<State> state_;
};

}  // namespace vrecon
