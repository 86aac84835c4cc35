#include "pipeline/run/photo_reduction.hpp"

#include <vrecon/io/stored_capture.hpp>

namespace vrecon {
namespace {

/// Returns the shortest focal length with which a camera's photos still serve to colour vertices `spacing_m` apart.
float least_focal_px(const Camera& camera, const Rig& rig, float spacing_m) {
  constexpr float kOutlineFocalPx = 600;  // The survey aligns the photos' outlines to a tenth of a degree.
  // The subject is taken to be at most this far away, or else this many times as far as the middle of the rig.
  constexpr float kSubjectDistanceM = 3, kBeyondMiddle = 1.5f;

  Vec3 middle_m = Vec3::Zero();
  for (const Camera& other : rig.cameras) middle_m += other.world_from_depth.translation() / float(rig.cameras.size());
  const float to_middle_m = (middle_m - camera.world_from_depth.translation()).norm();
  return std::max(kOutlineFocalPx, std::max(kSubjectDistanceM, kBeyondMiddle * to_middle_m) / spacing_m);
}

}  // namespace

void reduce_photos_for(FrameSource& source, const ReconstructorOptions& options) {
  auto* capture = dynamic_cast<StoredCapture*>(&source);
  if (capture == nullptr || options.texture_px || options.keep_painter) return;
  const Rig& rig = source.rig();
  for (std::size_t c = 0; c < rig.cameras.size(); ++c)
    capture->reduce_photos(c, least_focal_px(rig.cameras[c], rig, options.voxel_m));
}

}  // namespace vrecon
