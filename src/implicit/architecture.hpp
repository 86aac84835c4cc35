#pragma once

#include <vrecon/implicit/colornet.hpp>

#include "implicit/cell_layers.hpp"
#include "implicit/color_features.hpp"
#include "nn/layer_shape.hpp"

/// The layers of GeoNet and ColorNet (docs/method.md).
namespace vrecon {

struct GeoNetShape {
  static constexpr const char* kFormat = "vrecon-geonet-1";  ///< It changes whenever the inputs or the shape do.
  static constexpr float kOutputUnitM = 0.01f;
  static constexpr int kViewHidden = 48, kPooled = 32, kMerged = 64, kHead = 32;
};

template <class Layer, class Vector>
struct GeoNetLayers : GeoNetShape {
  using ViewLayers = std::array<Layer, 2>;
  struct Level {
    std::vector<Layer> before, after;  ///< Residual convolutions on the way down and up.
    Layer down{}, up{};                ///< To and from the next coarser level.
  };

  ViewLayers cell_view, point_view;
  std::vector<Level> levels;
  Layer cell_out, merge, head;
  Vector readout;

  template <LayerMaker Maker>
  explicit GeoNetLayers(Maker&& make) {
    struct LevelShape {
      int channels, before, after;
    };
    constexpr std::array<LevelShape, 4> kLevels = {{{kPooled, 0, 1}, {48, 2, 2}, {64, 1, 2}, {64, 2, 0}}};
    const auto view_layers = [&](const std::string& name) {
      return ViewLayers{make.layer(name + "0", {kPsdfFeatures, kViewHidden}),
                        make.layer(name + "1", {kViewHidden, 2 * kPooled, 1, 0.7f})};
    };
    cell_view = view_layers("cell_view");
    for (std::size_t depth = 0; depth < kLevels.size(); ++depth) {
      const auto [channels, before, after] = kLevels[depth];
      const std::string name = fmt::format("level{}.", depth);
      Level& level = levels.emplace_back();
      for (int i = 0; i < before + after; ++i) {
        (i < before ? level.before : level.after)
            .push_back(make.layer(fmt::format("{}conv{}", name, i), {channels, channels, kNeighbours, 0.4f}));
      }
      if (depth + 1 == kLevels.size()) break;
      level.down = make.layer(name + "down", {8 * channels, kLevels[depth + 1].channels});
      level.up = make.layer(name + "up", {kLevels[depth + 1].channels, 8 * channels, 1, 0.4f});
    }
    cell_out = make.layer("cell_out", {kPooled, kMerged, 1, 0.4f});
    point_view = view_layers("point_view");
    merge = make.layer("merge", {kPooled, kMerged});
    head = make.layer("head", {kMerged, kHead});
    readout = make.vector("readout", kHead, 0);
  }
};

struct ColorNetShape {
  static constexpr const char* kFormat = "vrecon-colornet-1";
  static constexpr int kWidth = 32, kContext = 16;
  static constexpr float kMostScore = 12;
};

template <class Layer, class Vector>
struct ColorNetLayers : ColorNetShape {
  Layer view, attend, context;
  Vector sharp_score, soft_score, fill;

  template <LayerMaker Maker>
  explicit ColorNetLayers(Maker&& make)
      : view(make.layer("view", {kColorFeatures, kWidth})),
        attend(make.layer("attend", {kWidth, 2 * kContext, 1, 0.7f})),
        context(make.layer("context", {kContext, kWidth, 1, 0.7f})),
        sharp_score(make.vector("sharp_score", kWidth, 0.1f)),
        soft_score(make.vector("soft_score", kWidth, 0.1f)),
        fill(make.vector("fill", 3 * kContext, 0)) {}
};

}  // namespace vrecon
