#pragma once

#include "nn/layer_shape.hpp"
#include "segmentation/level_view.hpp"

namespace vrecon {

/// PersonNet is a U-Net (Ronneberger et al. 2015) of residual 3 x 3 convolutions over a LevelView. For each pixel it
/// gives the log-odds that a person, or something that a person carries, is there. From its coarsest level it also
/// tells by how many quarter turns the view is off upright. Inference and training share this list of its layers.
template <class Layer>
struct PersonNetLayers {
  static constexpr const char* kFormat = "vrecon-personnet-1";
  static constexpr int kQuarterTurns = 4;

  struct Level {
    Layer entry;  ///< From the features by 3 x 3 pixels, or from the finer level by 2 x 2.
    std::vector<Layer> descending, ascending;
    Layer from_coarser{};  ///< Maps one pixel of the coarser level to the four under it.
  };

  std::vector<Level> levels;
  Layer person, turn;

  template <LayerMaker Maker>
  explicit PersonNetLayers(Maker&& make) {
    struct LevelShape {
      int channels = 0, descending = 0, ascending = 0;
    };
    constexpr std::array<LevelShape, 5> kLevels = {{{.channels = 16, .descending = 0, .ascending = 1},
                                                    {.channels = 32, .descending = 1, .ascending = 1},
                                                    {.channels = 48, .descending = 2, .ascending = 1},
                                                    {.channels = 64, .descending = 3, .ascending = 2},
                                                    {.channels = 96, .descending = 3, .ascending = 0}}};
    constexpr float kBranchGain = 0.4f;  // A residual branch starts small, so that the sum keeps its size.
    for (std::size_t depth = 0; depth < kLevels.size(); ++depth) {
      const auto [channels, descending, ascending] = kLevels[depth];
      const std::string name = fmt::format("level{}.", depth);
      Level& level = levels.emplace_back();
      level.entry = make.layer(name + "entry", depth == 0 ? LayerShape{kPersonFeatures, channels, 9}
                                                          : LayerShape{kLevels[depth - 1].channels, channels, 4});
      for (int i = 0; i < descending + ascending; ++i) {
        (i < descending ? level.descending : level.ascending)
            .push_back(make.layer(fmt::format("{}conv{}", name, i), {channels, channels, 9, kBranchGain}));
      }
      if (depth + 1 < kLevels.size())
        level.from_coarser = make.layer(name + "up", {kLevels[depth + 1].channels, channels, 1, kBranchGain});
    }
    person = make.layer("person", {kLevels.front().channels, 1, 1, kBranchGain});
    turn = make.layer("turn", {kLevels.back().channels, kQuarterTurns, 1, kBranchGain});
  }

  /// Returns the outputs of `person` and of `turn`. `apply(layer, input, relu, addend)` runs a layer, as a convolution
  /// if it has 9 taps and with a stride of 2 if it has 4. `enlarge(coarse, fine)` doubles the sides of `coarse`, adds
  /// `fine` and applies the ReLU.
  template <class Tensor, class Apply, class Enlarge>
  std::pair<Tensor, Tensor> forward(const Tensor& features, const Apply& apply, const Enlarge& enlarge) const {
    std::vector<Tensor> skipped;
    for (const Level& level : levels) {
      Tensor x = apply(level.entry, skipped.empty() ? features : skipped.back(), true, nullptr);
      for (const Layer& layer : level.descending) x = apply(layer, x, true, &x);
      skipped.push_back(std::move(x));
    }
    Tensor turns = apply(turn, skipped.back(), false, nullptr);
    Tensor x = std::move(skipped.back());
    for (int depth = int(levels.size()) - 2; depth >= 0; --depth) {
      x = enlarge(apply(levels[depth].from_coarser, x, false, nullptr), skipped[depth]);
      for (const Layer& layer : levels[depth].ascending) x = apply(layer, x, true, &x);
    }
    return {apply(person, x, false, nullptr), std::move(turns)};
  }
};

}  // namespace vrecon
