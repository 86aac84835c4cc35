#pragma once

#include <vrecon/core/progress.hpp>

#include "samples/sample.hpp"
#include "synth/cast.hpp"

/// Baking turns scenes into the samples that GeoNet and ColorNet are trained on.
namespace vrecon {

/// Records a scene (Y up) with a random rig and sensor, and labels the space around it. A still is one moment, seen by
/// 6 or 8 cameras that training picks from. A clip is three frames from 3 or 4 cameras, with colour.
Sample bake_sample(const Performance& performance, bool clip, Random& random);

using SceneMaker = std::function<Performance(Split, Random&)>;

/// Makes scenes of people alone, in pairs and with props. `cast` must outlive the result.
SceneMaker scenes_of(const Cast& cast);

/// Makes scenes from the meshes of a folder, each turned at random. Every tenth file is kept for validation.
SceneMaker scenes_in(const Path& folder);

/// Makes `count` files in folder/train, and a fortieth as many in folder/validation, side by side. Those that this
/// seed has already put there are kept, so a stopped run can be resumed. Each has a random stream of its own, from
/// `first_stream` on.
void bake_files(int count, std::string_view prefix, std::uint32_t seed, std::uint32_t first_stream, const Path& folder,
                const Progress& progress, const std::function<void(const Path&, Split, Random&)>& write);

/// Writes `count` stills or clips with bake_files(). Those for validation show unseen figures.
void bake_samples(const SceneMaker& make_scene, int count, bool clips, std::uint32_t seed, const Path& folder,
                  const Progress& progress = {});

/// Writes about `count` views of random rooms to folder/train, and a fortieth as many, of unseen figures, to
/// folder/validation. PersonNet learns from them. Files that this seed has already put there are kept.
void bake_room_views(const Cast& cast, int count, std::uint32_t seed, const Path& folder,
                     const Progress& progress = {});

}  // namespace vrecon
