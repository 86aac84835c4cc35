#pragma once

#include <vrecon/implicit/colornet.hpp>

#include "implicit/cell_layers.hpp"
#include "implicit/color_features.hpp"
#include "nn/layer_shape.hpp"

/// The layers of GeoNet and ColorNet, listed once for inference and training (nn/layer_shape.hpp says how).
/// docs/method.md describes both networks. Training draws its first weights in the order in which the layers are made.
namespace vrecon {

struct GeoNetShape {
  static constexpr const char* kFormat = "vrecon-geonet-1";  ///< Changes whenever the inputs or the shape do.
  static constexpr float kOutputUnitM = 0.01f;               ///< An output of 1 is this signed distance.
  static constexpr int kViewHidden = 48;                     ///< Hidden channels of the MLP that runs on each view.
  static constexpr int kPooled = 32;                         ///< Channels after pooling the views.
  static constexpr int kMerged = 64;  ///< Channels in which a point's own features meet those of the cells.
  static constexpr int kHead = 32;    ///< Channels of the last hidden layer.
};

/// GeoNet has an encoder, which runs once on the cells, and a decoder, which runs on each point:
///
///     cell features = cell_out(U-Net(pool(cell_view(PSDF features of the cell's centre))))
///     distance      = readout . head(merge(pool(point_view(PSDF features))) + interpolated cell features)
template <class Layer, class Vector>
struct GeoNetLayers : GeoNetShape {
  /// The MLP that runs on each view's PSDF features, and gives the values and scores that PoolViews takes.
  using ViewLayers = std::array<Layer, 2>;

  /// One level of the sparse U-Net. Each level's cells are twice as large as the last's.
  struct Level {
    std::vector<Layer> before, after;  ///< The residual convolutions on the way down, and on the way up.
    Layer down{}, up{};                ///< From eight cells to their parent in the next level, and back.
  };

  ViewLayers cell_view, point_view;
  std::vector<Level> levels;
  Layer cell_out, merge, head;
  Vector readout;

  template <LayerMaker Maker>
  explicit GeoNetLayers(Maker&& make) {
    struct LevelShape {
      int channels, convolutions_before, convolutions_after;
    };
    constexpr std::array<LevelShape, 4> kLevels = {{
        {.channels = kPooled, .convolutions_before = 0, .convolutions_after = 1},
        {.channels = 48, .convolutions_before = 2, .convolutions_after = 2},
        {.channels = 64, .convolutions_before = 1, .convolutions_after = 2},
        {.channels = 64, .convolutions_before = 2, .convolutions_after = 0},
    }};
    constexpr float kLinearGain = 0.7f;    // Keeps the signal's size through a layer that has no ReLU.
    constexpr float kResidualGain = 0.4f;  // A layer whose output is added to another signal starts small.

    const auto view_layers = [&](const std::string& name) {
      return ViewLayers{make.layer(name + "0", {.inputs = kPsdfFeatures, .outputs = kViewHidden}),
                        make.layer(name + "1", {.inputs = kViewHidden, .outputs = 2 * kPooled, .gain = kLinearGain})};
    };
    cell_view = view_layers("cell_view");
    for (std::size_t depth = 0; depth < kLevels.size(); ++depth) {
      const auto [channels, before, after] = kLevels[depth];
      const std::string name = fmt::format("level{}.", depth);
      const LayerShape convolution{.inputs = channels, .outputs = channels, .taps = kNeighbours, .gain = kResidualGain};
      Level& level = levels.emplace_back();
      for (int i = 0; i < before + after; ++i) {
        std::vector<Layer>& list = i < before ? level.before : level.after;
        list.push_back(make.layer(fmt::format("{}conv{}", name, i), convolution));
      }
      if (depth + 1 == kLevels.size()) break;
      const int coarser = kLevels[depth + 1].channels;
      level.down = make.layer(name + "down", {.inputs = kOctants * channels, .outputs = coarser});
      level.up = make.layer(name + "up", {.inputs = coarser, .outputs = kOctants * channels, .gain = kResidualGain});
    }
    cell_out = make.layer("cell_out", {.inputs = kPooled, .outputs = kMerged, .gain = kResidualGain});
    point_view = view_layers("point_view");
    merge = make.layer("merge", {.inputs = kPooled, .outputs = kMerged});
    head = make.layer("head", {.inputs = kMerged, .outputs = kHead});
    readout = make.vector("readout", kHead, 0);
  }
};

struct ColorNetShape {
  static constexpr const char* kFormat = "vrecon-colornet-1";
  static constexpr int kWidth = 32;        ///< Channels in which a photo's sample is embedded.
  static constexpr int kContext = 16;      ///< Channels after pooling the photos.
  static constexpr float kMostScore = 12;  ///< Scores are limited to this before their exponential is taken.
};

/// ColorNet scores each photo's two colours of a vertex, in the light of what the other photos show:
///
///     embedding = view(a photo's ColorFeatures)
///     pooled    = pool(attend(embedding)), over the photos
///     scores    = (sharp_score, soft_score) . ReLU(embedding + context(pooled))
///
/// The colour is the softmax mean of those colours and of the plain blend, which has a score of 0 and is tinted by
/// fill * pooled.
template <class Layer, class Vector>
struct ColorNetLayers : ColorNetShape {
  static constexpr float kLinearGain = 0.7f;  ///< Keeps the signal's size through a layer that has no ReLU.
  static constexpr float kScoreLimit = 0.1f;  ///< The scores' weights start from random values up to this.

  Layer view, attend, context;
  Vector sharp_score, soft_score, fill;

  template <LayerMaker Maker>
  explicit ColorNetLayers(Maker&& make)
      : view(make.layer("view", {.inputs = kColorFeatures, .outputs = kWidth})),
        attend(make.layer("attend", {.inputs = kWidth, .outputs = 2 * kContext, .gain = kLinearGain})),
        context(make.layer("context", {.inputs = kContext, .outputs = kWidth, .gain = kLinearGain})),
        sharp_score(make.vector("sharp_score", kWidth, kScoreLimit)),
        soft_score(make.vector("soft_score", kWidth, kScoreLimit)),
        fill(make.vector("fill", 3 * kContext, 0)) {}
};

}  // namespace vrecon
