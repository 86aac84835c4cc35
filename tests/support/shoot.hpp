#pragma once

#include <vrecon/metrics/comparison.hpp>
#include <vrecon/specular/reconstruct.hpp>

#include "support/scenes.hpp"
#include "synth/mirror_shapes.hpp"
#include "synth/mirror_studio.hpp"

namespace vrecon::test {

/// Returns the options of a quick capture, in which a pixel is about 2 mm at the object.
inline MirrorStudioOptions small() { return {.photos = 20, .width_px = 160}; }

/// A simulated capture, with the truth that a reconstruction of it is judged by.
struct Shoot {
  Mesh truth;
  Image<Vec3> panorama = make_panorama(1, 512);
  Eigen::Matrix3f panorama_from_world;
  std::vector<Photo> photos;

  explicit Shoot(const MirrorStudioOptions& options = small(),
                 Mesh object = make_mirror_shape(MirrorShape::kDented, 0.002f))
      : truth(std::move(object)) {
    const MirrorStudio studio(truth, panorama, options);
    panorama_from_world = studio.panorama_from_world();
    for (int i = 0; i < options.photos + options.room_photos; ++i) {
      const MirrorStudio::Shot shot = studio.shoot(i);
      photos.push_back(crop_photo(shot.camera, shot.image, shot.mask));
    }
  }

  specular::Result run(specular::Method method = specular::Method::kDefault) const {
    return specular::reconstruct(photos, panorama, {.method = method});
  }
  Comparison score(const Mesh& mesh) const { return compare(mesh, truth, {.samples = 5000}); }
};

inline Mesh sphere() { return mesh_of({ball(Vec3::Zero(), 0.1f)}, 0.002f); }

}  // namespace vrecon::test
