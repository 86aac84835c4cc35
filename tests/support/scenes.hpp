#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <vrecon/core/error.hpp>
#include <vrecon/core/files.hpp>
#include <vrecon/depth/depth_map.hpp>
#include <vrecon/geometry/field.hpp>
#include <vrecon/geometry/mesh.hpp>

#include "core/random.hpp"

/// Scenes whose shape is known exactly, and plain cameras to see them with.
namespace vrecon::test {

using Catch::Matchers::ContainsSubstring;

struct Capsule {
  Vec3 from_m, to_m;
  float radius_m;
};
using Shape = std::vector<Capsule>;

inline Capsule ball(const Vec3& center_m, float radius_m) { return {center_m, center_m, radius_m}; }

/// A trunk with a head and an arm, half a metre tall.
Shape doll();

float distance_m(const Shape& shape, const Vec3& point_m);
Field field_of(const Shape& shape);

/// A colour that changes slowly from place to place.
Vec3 paint_at(const Vec3& point_m);

/// Closed, and coloured by paint_at.
Mesh mesh_of(const Shape& shape, float voxel_m = 0.005f);

/// Cameras 1.2 m from the origin, the first on +Z, whose pixels are 4.4 mm there. Y is up.
Rig ring(int cameras);

FrameSet record(const Mesh& mesh, const Rig& rig, float noise_m = 0, std::int64_t number = 0,
                Vec3 (*paint)(const Vec3&) = paint_at);
std::vector<DepthMap> prepare(const FrameSet& frame, const Rig& rig);

/// The mean distance from the points to the shape's surface.
float mean_error_m(const Shape& shape, std::span<const Vec3> points_m);
int count_parts(const Mesh& mesh);
bool has_single_fans(const Mesh& mesh);  ///< Whether the faces around each vertex form one fan.

/// A path in the shared data. Where that is absent the test is skipped.
Path shared_file(const std::string& name);

/// Removed again at the end of the test.
struct TemporaryFolder {
  Path path;

  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
};

}  // namespace vrecon::test
