#pragma once

#include <array>
#include <vector>

/// HRNetV2-W18-Small-v2 (Sun et al. 2019), the image encoder of Function4D. It keeps branches at up to four
/// resolutions, which exchange their features again and again. It has no batch normalisation, since a core sees one
/// scene at a time; small initial weights stand in for that.
///
/// The wiring is written once, for inference and training alike. A `Backend` has a type Map, which is a square image of
/// features, and two functions:
/// - convolve(map, Convolution, addend) runs the next layer in turn. `addend` may be null, and is added before the
/// ReLU.
/// - add_enlarged(coarse, fine, relu) returns the sum of two maps, with each coarse pixel repeated.
namespace vrecon {

/// One convolutional layer. Its inputs follow from the map that it is given.
struct Convolution {
  int outputs = 0;
  int side = 3;  ///< The filter is this many pixels wide, 1 or 3.
  int stride = 1;
  bool relu = true;
  float gain = 1;  ///< As in LayerShape.
};

template <class Backend>
class HrNet {
 public:
  using Map = Backend::Map;

  explicit HrNet(Backend& backend) : net_(backend) {}

  /// Returns a map with `features` channels and a quarter of the image's side.
  Map operator()(const Map& image, int features) {
    // Each stage adds a branch of half the last one's resolution, and then runs this many modules.
    constexpr std::array<int, 3> kModulesOfStage = {1, 3, 2};
    constexpr float kHeadGain = 0.3f;

    const Map stem = run_stem(image);
    std::vector<Map> branches = {convolve(stem, {.outputs = kWidths[0]})};
    for (const int modules : kModulesOfStage) {
      const Map& coarsest = branches.size() == 1 ? stem : branches.back();
      branches.push_back(convolve(coarsest, {.outputs = kWidths.at(branches.size()), .stride = 2}));
      for (int i = 0; i < modules; ++i) branches = exchange(run_residual_blocks(std::move(branches)));
    }

    // Equal to one 1 x 1 convolution of all the branches side by side.
    const Convolution head{.outputs = features, .side = 1, .relu = false, .gain = kHeadGain};
    Map sum = convolve(branches[0], head);
    for (std::size_t b = 1; b < branches.size(); ++b) sum = net_.add_enlarged(convolve(branches[b], head), sum, false);
    return sum;
  }

 private:
  static constexpr std::array<int, 4> kWidths = {18, 36, 72, 144};  ///< The channels of each branch.
  static constexpr int kBlocks = 2;  ///< The stem has this many residual blocks, as has each branch of a module.
  static constexpr float kResidualGain = 0.2f;  ///< A layer whose output is added to another map starts small.

  Map convolve(const Map& map, const Convolution& layer, const Map* addend = nullptr) {
    return net_.convolve(map, layer, addend);
  }

  /// Halves the image twice, and then runs the bottleneck blocks.
  Map run_stem(const Map& image) {
    constexpr int kNarrow = 64, kWide = 256;
    const Convolution halve{.outputs = kNarrow, .stride = 2};
    Map map = convolve(convolve(image, halve), halve);
    const Map shortcut = convolve(map, {.outputs = kWide, .side = 1, .relu = false});
    for (int i = 0; i < kBlocks; ++i) {
      const Map narrow = convolve(map, {.outputs = kNarrow, .side = 1});
      const Map inner = convolve(narrow, {.outputs = kNarrow});
      map = convolve(inner, {.outputs = kWide, .side = 1, .gain = kResidualGain}, i == 0 ? &shortcut : &map);
    }
    return map;
  }

  /// The first half of a module, in which each branch runs on its own.
  std::vector<Map> run_residual_blocks(std::vector<Map> branches) {
    for (std::size_t b = 0; b < branches.size(); ++b) {
      for (int i = 0; i < kBlocks; ++i) {
        const Map inner = convolve(branches[b], {.outputs = kWidths.at(b)});
        branches[b] = convolve(inner, {.outputs = kWidths.at(b), .gain = kResidualGain}, &branches[b]);
      }
    }
    return branches;
  }

  /// The second half of a module. Each branch adds all the others, which are enlarged or strided to its own resolution.
  /// A ReLU follows the last of them.
  std::vector<Map> exchange(const std::vector<Map>& branches) {
    std::vector<Map> sums = branches;
    const int count = int(branches.size());
    for (int to = 0; to < count; ++to) {
      const int last_other = to == count - 1 ? count - 2 : count - 1;
      for (int from = 0; from < count; ++from) {
        const bool relu = from == last_other;
        if (from > to) {
          const Map coarse =
              convolve(branches[from], {.outputs = kWidths.at(to), .side = 1, .relu = false, .gain = kResidualGain});
          sums[to] = net_.add_enlarged(coarse, sums[to], relu);
        } else if (from < to) {
          Map fine = branches[from];
          for (int step = from + 1; step < to; ++step)
            fine = convolve(fine, {.outputs = kWidths.at(from), .stride = 2});
          sums[to] =
              convolve(fine, {.outputs = kWidths.at(to), .stride = 2, .relu = relu, .gain = kResidualGain}, &sums[to]);
        }
      }
    }
    return sums;
  }

  Backend& net_;
};

}  // namespace vrecon
