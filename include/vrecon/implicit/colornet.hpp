#pragma once

#include <memory>
#include <vrecon/implicit/weights.hpp>
#include <vrecon/surface/glimpses.hpp>

namespace vrecon {

/// What ColorNet is told about one photo's view of one vertex. Colours are differences from the plain blend.
enum ColorFeature : std::uint8_t {
  kSharpColor = 0,
  kSoftColor = 3,
  kFacing = 6,
  kHidden,
  kEdge,
  kPsdfNear,
  kPsdfFar,
  kEvidence,
  kBlendShare,
  kBlendWeight,
  kBrightness,
  kInPhoto,  ///< If it is 0, so is every other feature.
  kColorFeatures
};
inline constexpr float kColorUnit = 64;  ///< Of 255.

/// The ColorFeatures of vertices: one row for each vertex and photo.
struct EncodeGlimpses {
  std::array<const Glimpse*, kMaxCameras> photos{};
  int count = 0;
  const Vec3* blended = nullptr;
  float* features = nullptr;  ///< For operator().

  EncodeGlimpses(const Glimpses& glimpses, std::span<const Vec3> blend) : blended(blend.data()) {
    for (const std::vector<Glimpse>& photo : glimpses) photos.at(count++) = photo.data();
  }

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const { encode(i, features + i * count * kColorFeatures); }

  VRECON_HOST_DEVICE void encode(std::int64_t vertex, float* rows) const {
    float total = 0.01f;
    for (int p = 0; p < count; ++p) total += photos[p][vertex].weight();
    for (int p = 0; p < count; ++p) {
      const Glimpse& glimpse = photos[p][vertex];
      float* row = rows + std::ptrdiff_t{p} * kColorFeatures;
      for (int f = 0; f < kColorFeatures; ++f) row[f] = 0;
      if (!glimpse.in_photo) continue;
      Vec3::Map(row + kSharpColor) = (glimpse.sharp - blended[vertex]) * (1 / kColorUnit);
      Vec3::Map(row + kSoftColor) = (glimpse.soft - blended[vertex]) * (1 / kColorUnit);
      row[kFacing] = glimpse.facing;
      row[kHidden] = clamp(glimpse.hidden_m * 25, 0, 1);
      row[kEdge] = clamp(glimpse.edge_m * 30, 0, 1);
      row[kPsdfNear] = clamp(glimpse.psdf_m * 50, -1, 1);
      row[kPsdfFar] = clamp(glimpse.psdf_m * 5, -1, 1);
      row[kEvidence] = glimpse.evidence;
      row[kBlendShare] = glimpse.weight() / total;
      row[kBlendWeight] = total / (total + 0.05f);
      row[kBrightness] = glimpse.sharp.sum() * (1 / 384.0f) - 1;
      row[kInPhoto] = 1;
    }
  }
};

class ColorNetModule;

/// The trained network that decides, for each vertex, which photos' pixels to believe. Link vrecon::implicit.
///
///     Glimpses glimpses;
///     take_glimpses(mesh, 0.005f, intake.upright_rig(), maps, photos, glimpses);
///     balance_photos(glimpses);
///     mesh.colors = ColorNet().infer(glimpses, blend_photos(glimpses, Adjacency(mesh)));
class ColorNet {
 public:
  explicit ColorNet(const TensorFile& weights = load_weights(kColorNetFile));

  /// `blended` is what blend_photos gave for these glimpses, of which there must be at least one photo's.
  std::vector<Rgb> infer(const Glimpses& glimpses, std::span<const Vec3> blended) const;

 private:
  std::shared_ptr<const ColorNetModule> module_;
};

}  // namespace vrecon
