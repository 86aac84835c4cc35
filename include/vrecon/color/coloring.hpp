#pragma once

#include <vrecon/core/settings.hpp>
#include <vrecon/depth/depth_map.hpp>
#include <vrecon/geometry/device_mesh.hpp>

/// @file
/// Colouring a mesh's vertices from the photos, without a network. ColorNet starts from the result. Link vrecon::core.
///
///     const PhotoColors colors = gather_colors(mesh, adjacency, voxel_m, frame.rig, maps, *frame.photos);
///     mesh.colors = round_colors(colors.blend);  // Or ColorNet().infer(colors).
namespace vrecon {

/// ColorNet's weights were trained with the defaults.
struct ColoringOptions {
  bool balance_exposure = true;  ///< Each photo is scaled so that the photos agree where two see the same surface.
  /// Limits how far the surface may turn away from a photo that colours it, or a face would show on the back of a head.
  float far_side_cosine = 0.3f;
  float min_blend_cosine = 0.05f;  ///< A sample at a more grazing angle is left out of the blend.
  float visible_m = 0.007f;        ///< A vertex this far behind the surface is visible; twice as far, it is hidden.
  float edge_rise_per_m = 50;      ///< A sample gains weight this fast with its distance from an edge, up to 1.
  float fade_rings = 8;            ///< Over this many edges from what is seen, colour fades into the mean around.
  int relaxation_passes = 4;       ///< Each smooths the colour of unseen surface one edge further.

  Settings settings() {
    return {{"balance_exposure", &balance_exposure},           {"far_side_cosine", &far_side_cosine},
            {"min_blend_cosine", &min_blend_cosine},           {"visible_m", &visible_m, 1e-4, 1},
            {"edge_rise_per_m", &edge_rise_per_m, 1, 1e4},     {"fade_rings", &fade_rings, 1, 1e4},
            {"relaxation_passes", &relaxation_passes, 0, 1000}};
  }
};

/// What one photo shows at one vertex, with the cues to whether that is the vertex's own colour.
struct ColorSample {
  Vec3 sharp = Vec3::Zero();  ///< The colour at the vertex's own pixel, from 0 to 255.
  Vec3 soft = Vec3::Zero();   ///< The mean of a patch of about 1.5 cm, moved inward where the surface turns away.
  float facing = 0;           ///< The cosine of the angle of incidence, which is negative on the far side.
  float hidden_m = 0;         ///< How far the vertex lies behind the nearest part of the mesh.
  float edge_m = 0;           ///< Its distance from the nearest step in the mesh's depth, or from the mask's outline.
  float psdf_m = 0;           ///< How far it lies in front of the same camera's measured depth; 0 if there is none.
  /// The view's warp has moved the vertex by this much, along the photo's x and y, from where the photo shows it.
  Vec2 shift_m = Vec2::Zero();
  float weight = 0;          ///< Its weight in the blend.
  std::int8_t evidence = 0;  ///< 1 on measured depth, 0 on a hole in the depth, and -1 outside the mask.
  /// False if the vertex is outside the photo, on the far side, or behind furniture. All else is then 0.
  bool in_photo = false;
};

/// For each photo, one ColorSample of each vertex.
using ColorSamples = std::vector<Buffer<ColorSample>>;

/// A colour for each vertex, as red, green and blue from 0 to 255, followed by a 1.
using Blend = Buffer<Eigen::Vector4f>;

/// All that the photos say about the colours of a mesh's vertices. It is empty if no camera has both a photo and a map.
struct PhotoColors {
  std::vector<int> cameras;  ///< Each photo's index in the rig.
  ColorSamples samples;      ///< With the gains applied.
  Buffer<Vec3> gains;        ///< Of each photo's red, green and blue. They multiply to 1.
  Blend blend;               ///< The weighted mean of the samples, spread over the mesh to where there are none.
};

/// Samples, balances and blends the photos. The mesh, the rig and the maps must be in one frame. `photos` has an entry
/// for each camera of the rig, empty or not. `spacing_m` is about the distance between the mesh's vertices.
PhotoColors gather_colors(const DeviceMesh& mesh, const DeviceAdjacency& adjacency, float spacing_m, const Rig& rig,
                          std::span<const DepthMap> maps, std::span<const Image<Rgb>> photos,
                          const ColoringOptions& options = {});

Buffer<Rgb> round_colors(const Blend& blend);

}  // namespace vrecon
