#pragma once

#include <map>
#include <string>
#include <vrecon/core/image.hpp>
#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// Closed objects about 0.2 m across, with hollows that no silhouette shows.
enum class MirrorShape : std::uint8_t {
  kDented,  ///< A ball with dents.
  kPart,    ///< A machined block: sharp edges, a pocket with a flat floor, a countersink and a bore.
  kRelief,  ///< A figure with thin limbs, covered in fine relief.
  kPebble,  ///< Smooth all over.
  kMilled,  ///< A block or a disc with pockets, slots, bowls and bores. Each seed gives another.
  kRibbed,  ///< A figure of a few lobes, with ribs 4 to 9 mm apart. Each seed gives another.
};

const std::map<std::string, MirrorShape>& mirror_shape_names();

inline constexpr float kMirrorVoxelM = 0.0006f;

Mesh make_mirror_shape(MirrorShape shape, float voxel_m = kMirrorVoxelM, std::uint32_t seed = 1);

/// Makes an equirectangular panorama in linear light, with +Z up and something to see in every direction: clouds, a
/// skyline, patchy ground and a few lamps.
Image<Vec3> make_panorama(std::uint32_t seed, int width = 1024);

}  // namespace vrecon
