#pragma once

#include <array>
#include <vector>

/// HRNetV2-W18-Small-v2 (Sun et al. 2019), the image encoder of Function4D, for inference and training alike.
/// It has no batch normalisation, since a core sees one scene at a time; small first weights stand in for that.
///
/// A `Backend` has a type Map, a square image of features, and
///   convolve(map, Convolution, addend): the next layer in turn. `addend` may be null, and is added before the ReLU;
///   add_enlarged(coarse, fine, relu): the sum, with each coarse pixel repeated.
namespace vrecon {

struct Convolution {
  int outputs = 0;
  int side = 3, stride = 1;
  bool relu = true;
  float gain = 1;  ///< As in LayerShape.
};

template <class Backend>
class HrNet {
 public:
  using Map = Backend::Map;

  explicit HrNet(Backend& backend) : net_(backend) {}

  /// The result has a quarter of the image's side.
  Map operator()(const Map& image, int features) {
    constexpr std::array<int, 3> kModules = {1, 3, 2};
    const Map stem = trunk(image);
    std::vector<Map> branches = {net_.convolve(stem, {kWidths[0]}, nullptr)};
    for (const int modules : kModules) {
      const Map& lowest = branches.size() == 1 ? stem : branches.back();
      branches.push_back(net_.convolve(lowest, {kWidths.at(branches.size()), 3, 2}, nullptr));
      for (int i = 0; i < modules; ++i) branches = exchange(deepen(std::move(branches)));
    }
    // This equals one 1 x 1 convolution of all the branches side by side.
    const Convolution head{features, 1, 1, false, 0.3f};
    Map sum = net_.convolve(branches[0], head, nullptr);
    for (std::size_t b = 1; b < branches.size(); ++b)
      sum = net_.add_enlarged(net_.convolve(branches[b], head, nullptr), sum, false);
    return sum;
  }

 private:
  static constexpr std::array<int, 4> kWidths = {18, 36, 72, 144};
  static constexpr int kBlocks = 2;
  static constexpr float kSideGain = 0.2f;

  /// Two strides, then the bottleneck blocks.
  Map trunk(const Map& image) {
    constexpr int kNarrow = 64, kWide = 256;
    Map map = net_.convolve(net_.convolve(image, {kNarrow, 3, 2}, nullptr), {kNarrow, 3, 2}, nullptr);
    Map shortcut = net_.convolve(map, {kWide, 1, 1, false}, nullptr);
    for (int i = 0; i < kBlocks; ++i) {
      const Map inner = net_.convolve(net_.convolve(map, {kNarrow, 1}, nullptr), {kNarrow}, nullptr);
      map = net_.convolve(inner, {kWide, 1, 1, true, kSideGain}, i == 0 ? &shortcut : &map);
    }
    return map;
  }

  std::vector<Map> deepen(std::vector<Map> branches) {
    for (std::size_t b = 0; b < branches.size(); ++b) {
      for (int i = 0; i < kBlocks; ++i) {
        const Map inner = net_.convolve(branches[b], {kWidths.at(b)}, nullptr);
        branches[b] = net_.convolve(inner, {kWidths.at(b), 3, 1, true, kSideGain}, &branches[b]);
      }
    }
    return branches;
  }

  /// Each branch takes in all the others.
  std::vector<Map> exchange(const std::vector<Map>& branches) {
    std::vector<Map> sums = branches;
    const int count = int(branches.size());
    for (int to = 0; to < count; ++to) {
      for (int from = 0, left = count - 1; from < count; ++from) {
        if (from == to) continue;
        const bool last = --left == 0;
        if (from > to) {
          const Map coarse = net_.convolve(branches[from], {kWidths.at(to), 1, 1, false, kSideGain}, nullptr);
          sums[to] = net_.add_enlarged(coarse, sums[to], last);
          continue;
        }
        Map fine = branches[from];
        for (int step = from + 1; step < to; ++step) fine = net_.convolve(fine, {kWidths.at(from), 3, 2}, nullptr);
        sums[to] = net_.convolve(fine, {kWidths.at(to), 3, 2, last, kSideGain}, &sums[to]);
      }
    }
    return sums;
  }

  Backend& net_;
};

}  // namespace vrecon
