#pragma once

#include <vrecon/train/trainer.hpp>

#include "train/example.hpp"
#include "train/torch_layers.hpp"

namespace vrecon {

/// A network that infers a solid from depth maps. This is all that the training loop knows of it.
class Learner : public Module {
 public:
  /// The decoder for one scene. It returns the signed distance at each point, not yet cut off at kDistanceLimitM.
  using Query = std::function<at::Tensor(const Buffer<Vec3>& points_m)>;

  virtual ~Learner() = default;

  virtual Supervision supervision() const = 0;

  /// Runs the encoder on an example, which must have cells and must outlive the result. `frame` is the one that the
  /// example's maps came from, for networks that look at its colour.
  virtual Query encode_scene(const Example& example, const FrameSet& frame) const = 0;

 protected:
  using Module::Module;
};

/// Trains any Learner as train_geonet trains GeoNet. The options that choose and make the network are not used.
Validation train(const Learner& network, const Path& samples, const Path& out, const TrainOptions& options,
                 const std::function<void(const Checkpoint&)>& on_checkpoint = {}, const Progress& progress = {});

}  // namespace vrecon
