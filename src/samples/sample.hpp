#pragma once

#include <vrecon/camera/frame.hpp>
#include <vrecon/core/files.hpp>
#include <vrecon/geometry/field.hpp>
#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// True signed distances on a regular lattice around a scene.
struct DistanceLattice {
  /// The stored value that stands for kDistanceLimitM.
  static constexpr float kFullScale = 127;

  Vec3 origin_m = Vec3::Zero();
  float spacing_m = 0.025f;
  Vec3i size = Vec3i::Zero();
  std::vector<std::int8_t> values;  ///< Quantised distances, with x running fastest.

  /// Returns the value that is stored for a distance, which must be within kDistanceLimitM.
  static std::int8_t quantize(float distance_m) {
    return static_cast<std::int8_t>(round_int(kFullScale * distance_m / kDistanceLimitM));
  }

  Vec3 position_m(const Vec3i& node) const { return origin_m + spacing_m * node.cast<float>(); }
  std::size_t index(const Vec3i& node) const {
    return (std::size_t(node.z()) * size.y() + node.y()) * size.x() + node.x();
  }

  /// Returns a node's distance. Nodes beyond the lattice count as far outside the scene.
  float distance_m(const Vec3i& node) const {
    if (node.minCoeff() < 0 || (size - node).minCoeff() <= 0) return kDistanceLimitM;
    return float(values[index(node)]) * (kDistanceLimitM / kFullScale);
  }
};

/// One scene to train on: what a ring of cameras recorded, and where the surface really is. The world's up is +Y.
struct Sample {
  /// The cameras are in order around the ring, and have the calibration errors that a user's would.
  Rig rig;
  FrameSet frame;
  std::vector<Vec3> points_m;      ///< Near the surface, in consecutive pairs a few millimetres apart.
  std::vector<float> distances_m;  ///< The true signed distance of each point.
  DistanceLattice lattice;

  // A sample is either a still or a clip. Only a clip has the two members below, and colour in `frame`.
  std::vector<FrameSet> neighbours;  ///< The frames before and after `frame`.
  Mesh surface;                      ///< The true surface, with its true colours.
};

inline constexpr const char* kClipPrefix = "clip-";

/// Lists the clips in a folder or, if `clips` is false, the stills.
std::vector<Path> list_samples(const Path& folder, bool clips);

/// Writes a safetensors file. Lens distortion and pixels outside the masks are not stored.
void write_sample(const Path& path, const Sample& sample);

/// Reads what write_sample wrote. Throws, naming the array, if the file is damaged.
Sample read_sample(const Path& path);

}  // namespace vrecon
