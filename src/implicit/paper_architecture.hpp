#pragma once

#include "implicit/architecture.hpp"
#include "implicit/hrnet.hpp"

/// GeoNet as Function4D (Yu et al. 2021) configures it, for inference and training alike; see docs/training.md. HrNet
/// encodes each view's depth image. A point takes the features at its pixel and its truncated PSDF through an MLP for
/// each view, and the mean over the views through another.
namespace vrecon {

struct PaperShape {
  static constexpr const char* kFormat = "vrecon-geonet-paper-1";
  static constexpr int kImageSide = 256;  ///< Of the encoder's input, in pixels.
  static constexpr int kMapSide = 64;     ///< Of its output.
  static constexpr int kFeatures = 32;    ///< Channels of its output.
  static constexpr int kHidden = 128;     ///< Channels of the decoder's hidden layers.

  /// The network learns occupancy. The field's "distance" is minus the logit times this, and is 0 at the right place.
  static constexpr float kLogitM = 0.004f;
};

enum ImageChannel : std::uint8_t { kInMask, kHasDepth, kImageDepth, kImageChannels };

/// What the decoder is told about a point in a view, besides the image's features.
enum PointCue : std::uint8_t { kInImage, kPointDepth, kPointPsdf };

/// One view as the encoder sees it: the square around its crop, with depths counted from the subject's middle.
struct FramedView {
  static constexpr float kPerMetre = 4;  ///< Depths are multiplied by this, which brings a person's to about 1.

  PsdfView view;
  Vec2 corner_px = Vec2::Zero();  ///< The square's top left corner, in the crop's pixels.
  float side_px = 0;
  float middle_m = 0;  ///< The depth of the centroid of the cells.

  /// Returns the place in the crop that pixel (x, y) of the encoder's image shows.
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

/// Draws one pixel of the encoder's image of a view. The image must start as zeros.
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

/// Writes two things for each view of a point: its place in the square, from -1 to 1, and a row of kChannelStep floats
/// that starts with its PointCues.
struct LocatePoints {
  FramedViews views;
  const Vec3* points_m = nullptr;
  float *places = nullptr, *cues = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    for (int v = 0; v < views.count; ++v) {
      const FramedView& framed = views.all[v];
      const std::int64_t row = i * views.count + v;
      const Vec3 projected = framed.view.crop.locate(points_m[i]);
      for (int axis = 0; axis < 2; ++axis)
        places[2 * row + axis] = 2 * (projected[axis] - framed.corner_px[axis]) / framed.side_px - 1;
      float* row_cues = cues + row * kChannelStep;
      for (int c = 0; c < kChannelStep; ++c) row_cues[c] = 0;
      if (projected.z() == 0) continue;
      std::array<float, kPsdfFeatures> features{};
      framed.view.blend(projected, 0, features.data());
      row_cues[kInImage] = 1;
      row_cues[kPointDepth] = FramedView::kPerMetre * (projected.z() - framed.middle_m);
      row_cues[kPointPsdf] = features[kOutline12mm] > 0 ? 1 : features[kPsdf];
    }
  }
};

/// The layers of the paper's network. The decoder computes
///
///     readout . head(merge(mean over views of view(from_features(image features) + from_cues(cues))))
template <class Layer, class Vector>
struct PaperLayers : PaperShape {
  std::vector<Layer> encoder;  ///< In the order in which HrNet asks for them.
  Layer from_features, from_cues, view, merge, head;
  Vector readout;

  template <LayerMaker Maker>
  explicit PaperLayers(Maker&& make, int image_channels = kImageChannels, int features = kFeatures)
      : from_features(make.layer("from_features", {.inputs = features, .outputs = kHidden, .gain = 0.7f})),
        from_cues(make.layer("from_cues", {.inputs = kChannelStep, .outputs = kHidden, .gain = 1.5f})),
        view(make.layer("view", {.inputs = kHidden, .outputs = kHidden})),
        merge(make.layer("merge", {.inputs = kHidden, .outputs = kHidden})),
        head(make.layer("head", {.inputs = kHidden, .outputs = GeoNetShape::kHead})),
        readout(make.vector("readout", GeoNetShape::kHead, /*limit=*/0.1f)) {
    // A backend that computes nothing, but makes a layer for each convolution that HrNet asks for.
    struct LayerLister {
      using Map = int;  // A map is just its number of channels.
      std::remove_reference_t<Maker>& make;
      std::vector<Layer>& layers;

      Map convolve(Map inputs, const Convolution& conv, const Map* /*addend*/) {
        layers.push_back(
            make.layer(fmt::format("encoder{}", layers.size()),
                       {.inputs = inputs, .outputs = conv.outputs, .taps = conv.side * conv.side, .gain = conv.gain}));
        return conv.outputs;
      }
      static Map add_enlarged(Map /*coarse*/, Map fine, bool /*relu*/) { return fine; }
    };
    LayerLister lister{make, encoder};
    HrNet<LayerLister>{lister}(image_channels, features);
  }
};

}  // namespace vrecon
