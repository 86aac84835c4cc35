#pragma once

#include <vrecon/camera/frame.hpp>
#include <vrecon/core/files.hpp>
#include <vrecon/geometry/field.hpp>
#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// True signed distances on a regular lattice around a scene.
struct DistanceLattice {
  Vec3 origin_m = Vec3::Zero();
  float spacing_m = 0.025f;
  Vec3i size = Vec3i::Zero();
  std::vector<std::int8_t> values;  ///< x runs fastest; 127 is kDistanceLimitM.

  Vec3 position_m(const Vec3i& node) const { return origin_m + spacing_m * node.cast<float>(); }
  std::size_t index(const Vec3i& node) const {
    return (std::size_t(node.z()) * size.y() + node.y()) * size.x() + node.x();
  }

  /// Nodes beyond the lattice are far outside the scene.
  float distance_m(const Vec3i& node) const {
    if (node.minCoeff() < 0 || (size - node).minCoeff() <= 0) return kDistanceLimitM;
    return float(values[index(node)]) * (kDistanceLimitM / 127);
  }
};

/// One scene to train on: what a ring of cameras recorded, and where the surface really is. The world's up is +Y.
struct Sample {
  Rig rig;  ///< Cameras in order around the ring, with the calibration errors that a user's would have.
  FrameSet frame;
  std::vector<Vec3> points_m;      ///< Near the surface, in pairs a few millimetres apart.
  std::vector<float> distances_m;  ///< One per point.
  DistanceLattice lattice;

  /// Only a clip has these, and colour in `frame`.
  std::vector<FrameSet> neighbours;  ///< The frames before and after.
  Mesh surface;                      ///< With its true colours.
};

inline constexpr const char* kClipPrefix = "clip-";  ///< Starts the name of a clip's file.

/// The stills or the clips in a folder.
std::vector<Path> list_samples(const Path& folder, bool clips);

/// Lens distortion and pixels outside the masks are not stored.
void write_sample(const Path& path, const Sample& sample);
Sample read_sample(const Path& path);

}  // namespace vrecon
