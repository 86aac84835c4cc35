#pragma once

#include <vrecon/train/trainer.hpp>

#include "train/example.hpp"
#include "train/torch_layers.hpp"

namespace vrecon {

/// A network that gives a solid, as the training loop knows it.
class Learner : public Module {
 public:
  /// The signed distance at each point, not yet cut off at kDistanceLimitM.
  using Query = std::function<at::Tensor(const Buffer<Vec3>& points_m)>;

  virtual ~Learner() = default;
  virtual Supervision lesson() const = 0;

  /// Runs the encoder. The example, which has cells, must outlive the result. `frame` is where its maps came from.
  virtual Query look(const Example& example, const FrameSet& frame) const = 0;

 protected:
  using Module::Module;
};

/// As train_geonet, but for the options that choose and make the network.
Validation train(const Learner& network, const Path& samples, const Path& out, const TrainOptions& options,
                 const std::function<void(const Checkpoint&)>& on_checkpoint = {}, const Progress& progress = {});

}  // namespace vrecon
