#pragma once

#include <memory>
#include <vrecon/nn/weights.hpp>

#include "segmentation/level_view.hpp"

namespace vrecon {

/// The trained network that marks people in a depth image. It runs on the CPU, and several threads may use it at once.
class PersonNet {
 public:
  struct Answer {
    /// For each pixel, the log-odds that it shows a person or something that a person carries.
    Image<float> log_odds;

    /// The log-probabilities that the view is upright, or turned clockwise by one, two or three quarters. They hold
    /// only for a view that was levelled to the top of its image, and not to a known up.
    std::array<float, 4> turns{};
  };

  explicit PersonNet(const TensorFile& weights);

  Answer infer(const LevelView& view) const;

 private:
  struct Network;
  std::shared_ptr<const Network> network_;
};

}  // namespace vrecon
