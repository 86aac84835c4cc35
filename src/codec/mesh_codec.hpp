#pragma once

#include <string>
#include <vrecon/geometry/mesh.hpp>
#include <vrecon/geometry/texture.hpp>

/// The coding of a keyframe's mesh, and of its tracked frames after it. docs/take-format.md defines the bytes, and
/// web/mesh_codec.js decodes them too.
namespace vrecon {

inline constexpr int kMostCodedFaces = 1'000'000;

/// Positions are rounded to multiples of this, which moves them by a tenth of a millimetre on average.
inline constexpr float kCodedStepM = 0.0004f;

/// Each value is predicted from those of two earlier neighbours, which are called its parents.
using Parents = std::vector<std::array<int, 2>>;

/// The coding's outer layer: the number of bytes, and then their zlib stream. Residuals seldom repeat, so it
/// looks only for runs. Inflating throws an Error if the stream is damaged or too long.
std::string deflate_mesh(std::string bytes);
std::string inflate_mesh(std::string_view given);

class MeshEncoder {
 public:
  /// The atlas may be empty. Positions are rounded to multiples of `step_m`.
  MeshEncoder(const Mesh& keyframe, const Texture& atlas, float step_m = kCodedStepM);

  /// Returns the bytes of the keyframe, and after that of each mesh that has the keyframe's faces.
  std::string encode(const Mesh& mesh);

 private:
  float step_m_;
  std::string topology_;    ///< Opens the keyframe, and is cleared once that is coded.
  std::vector<int> order_;  ///< The mesh's vertex for each coded one.
  Parents parents_;
  std::vector<std::vector<int>> previous_;  ///< The channels of the frame before.
};

class MeshDecoder {
 public:
  /// Decodes a keyframe's bytes, and then those of each frame after it. Throws an Error if they are damaged. The
  /// vertices and faces have another order than the encoder was given.
  void decode(std::string_view bytes);

  /// Of the frame that was decoded last.
  Mesh mesh() const;

  /// The atlas has no image.
  const Texture& atlas() const { return atlas_; }

 private:
  float step_m_ = 0;
  std::vector<Vec3i> faces_;
  Texture atlas_;
  Parents parents_;
  std::vector<std::vector<int>> channels_;
};

}  // namespace vrecon
