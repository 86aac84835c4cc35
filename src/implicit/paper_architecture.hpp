#pragma once

#include "implicit/architecture.hpp"
#include "implicit/hrnet.hpp"

/// GeoNet as Function4D configures it (docs/training.md), for inference and training alike.
namespace vrecon {

struct PaperShape {
  static constexpr const char* kFormat = "vrecon-geonet-paper-1";
  static constexpr int kImageSide = 256, kMapSide = 64, kFeatures = 32, kHidden = 128;

  /// It learns occupancy. The field's "distance" is minus the logit times this, and is 0 at the right place.
  static constexpr float kLogitM = 0.004f;
};

enum ImageChannel : std::uint8_t { kInMask, kHasDepth, kImageDepth, kImageChannels };
enum PointCue : std::uint8_t { kInImage, kPointDepth, kPointPsdf };

/// One view as the encoder sees it: the square around its crop, with depths about the subject's middle.
struct FramedView {
  static constexpr float kPerMetre = 4;

  PsdfView view;
  Vec2 corner_px = Vec2::Zero();
  float side_px = 0, middle_m = 0;

  /// The crop's pixel under one of the encoder's image.
  VRECON_HOST_DEVICE Vec2 pixel_at(int x, int y) const {
    return corner_px + side_px / PaperShape::kImageSide * Vec2(float(x) + 0.5f, float(y) + 0.5f);
  }
};

struct FramedViews {
  std::array<FramedView, kMaxCameras> all{};
  int count = 0;

  /// The observation must have cells, and outlive this.
  explicit FramedViews(const Observation& observation);
};

/// Fills in the encoder's image of one view, whose memory must be 0.
struct DrawDepthImage {
  FramedView framed;
  int channels = 0;
  float* image = nullptr;

  VRECON_HOST_DEVICE void operator()(int x, int y) const {
    const Vec2 place = framed.pixel_at(x, y);
    const int column = floor_int(place.x() + 0.5f), row = floor_int(place.y() + 0.5f);
    if (!framed.view.pixels.contains(column, row)) return;
    const std::array<float, kPsdfFeatures>& values = framed.view.pixels(column, row).values;
    float* pixel = image + std::ptrdiff_t{y * PaperShape::kImageSide + x} * channels;
    pixel[kInMask] = values[kOutline12mm] < 0 ? 1 : 0;
    if (values[kGap] > 0) return;
    pixel[kHasDepth] = 1;
    pixel[kImageDepth] = FramedView::kPerMetre * (values[kPsdf] + values[kFineDetail] - framed.middle_m);
  }
};

/// For each point and view: its place in the square, from -1 to 1, and a row of kChannelStep that starts with its cues.
struct LocatePoints {
  FramedViews views;
  const Vec3* points_m = nullptr;
  float *places = nullptr, *cues = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    for (int v = 0; v < views.count; ++v) {
      const FramedView& framed = views.all[v];
      const std::int64_t row = i * views.count + v;
      const Vec3 seen = framed.view.crop.locate(points_m[i]);
      for (int axis = 0; axis < 2; ++axis)
        places[2 * row + axis] = 2 * (seen[axis] - framed.corner_px[axis]) / framed.side_px - 1;
      float* own = cues + row * kChannelStep;
      for (int c = 0; c < kChannelStep; ++c) own[c] = 0;
      if (seen.z() == 0) continue;
      std::array<float, kPsdfFeatures> features{};
      framed.view.blend(seen, 0, features.data());
      own[kInImage] = 1;
      own[kPointDepth] = FramedView::kPerMetre * (seen.z() - framed.middle_m);
      own[kPointPsdf] = features[kOutline12mm] > 0 ? 1 : features[kPsdf];
    }
  }
};

template <class Layer, class Vector>
struct PaperLayers : PaperShape {
  std::vector<Layer> encoder;  ///< In the order in which HrNet asks for them.
  Layer from_features, from_cues, view, merge, head;
  Vector readout;

  template <LayerMaker Maker>
  explicit PaperLayers(Maker&& make, int image_channels = kImageChannels, int features = kFeatures)
      : from_features(make.layer("from_features", {features, kHidden, 1, 0.7f})),
        from_cues(make.layer("from_cues", {kChannelStep, kHidden, 1, 1.5f})),
        view(make.layer("view", {kHidden, kHidden})),
        merge(make.layer("merge", {kHidden, kHidden})),
        head(make.layer("head", {kHidden, GeoNetShape::kHead})),
        readout(make.vector("readout", GeoNetShape::kHead, 0.1f)) {
    struct Lister {
      using Map = int;  // Its channels.
      std::remove_reference_t<Maker>& make;
      std::vector<Layer>& layers;

      Map convolve(Map inputs, const Convolution& conv, const Map* /*addend*/) {
        layers.push_back(make.layer(fmt::format("encoder{}", layers.size()),
                                    {inputs, conv.outputs, conv.side * conv.side, conv.gain}));
        return conv.outputs;
      }
      static Map add_enlarged(Map /*coarse*/, Map fine, bool /*relu*/) { return fine; }
    } lister{make, encoder};
    HrNet<Lister>{lister}(image_channels, features);
  }
};

}  // namespace vrecon
