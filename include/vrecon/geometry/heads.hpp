#pragma once

#include <vrecon/core/settings.hpp>
#include <vrecon/geometry/mesh.hpp>

/// @file
/// Heads on a mesh of people, however they stand or lie. A head is recognised as a ball of its size, so a football
/// counts too. Link vrecon::core.
namespace vrecon {

struct HeadOptions {
  float weight = 4;  ///< Viewers look at faces first, so a head gets this many times its share of detail.
  float radius_m = 0.09f;
  float reach_m = 0.14f;          ///< All within this distance of the middle is head, the chin and hair included.
  float least_roundness = 0.35f;  ///< A ball has 1, heads 0.45 to 0.8, and shoulders, knees and feet about 0.25.

  Settings settings() {
    return {{"weight", &weight, 1, 64},
            {"radius_m", &radius_m, 0.03, 0.5},
            {"reach_m", &reach_m, 0.03, 1},
            {"least_roundness", &least_roundness, 0.05, 2}};
  }
};

/// Returns the middles of the heads.
std::vector<Vec3> find_heads(const Mesh& mesh, const HeadOptions& options = {});

/// Returns, for each head, the faces that lie on it.
std::vector<std::vector<int>> faces_of_each_head(const Mesh& mesh, const HeadOptions& options = {});

/// Returns a weight for each face, for simplify() and bake_texture(): the options' on a head, and 1 elsewhere.
std::vector<float> head_weights(const Mesh& mesh, const HeadOptions& options = {});

}  // namespace vrecon
