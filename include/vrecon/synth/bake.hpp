#pragma once

#include <vrecon/core/progress.hpp>
#include <vrecon/synth/cast.hpp>
#include <vrecon/train/sample.hpp>

namespace vrecon {

/// Records `mesh` (Y up) with a random rig and sensor, and labels the space around it.
Sample bake_sample(const Mesh& mesh, Random& random);

/// Makes the scene for one sample.
using SceneMaker = std::function<Mesh(Split, Random&)>;

/// People alone, in pairs and with props. `cast` must outlive the result.
SceneMaker scenes_of(const Cast& cast);

/// The meshes of a folder, each turned at random. Every tenth file is kept for validation.
SceneMaker scenes_in(const Path& folder);

/// Writes `count` samples to folder/train, and a fortieth as many, of unseen figures, to folder/validation.
/// Samples that this seed has already put there are kept, so a stopped run can be taken up again.
void bake_samples(const SceneMaker& make_scene, int count, std::uint32_t seed, const Path& folder,
                  const Progress& progress = {});

}  // namespace vrecon
