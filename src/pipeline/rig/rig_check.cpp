#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/io/rig_jobs.hpp>

#include "calibration/alignment.hpp"
#include "calibration/registration.hpp"
#include "camera/upright.hpp"
#include "depth/plausibility.hpp"
#include "segmentation/subject_segmenter.hpp"

namespace vrecon {
namespace {

using Clouds = std::vector<std::vector<Vec3>>;  // For each camera, with +Y up.

/// Draws the points in `box` along one axis, into a square of the picture, nearer ones over farther ones.
void draw_tile(const Clouds& clouds, const Box& box, const Eigen::Matrix3f& axes, const Eigen::Vector2i& corner,
               int side, Image<Rgb>& picture) {
  Box seen;
  for (const std::vector<Vec3>& cloud : clouds) {
    for (const Vec3& p : cloud) {
      if (box.contains(p)) seen.extend(axes * p);
    }
  }
  if (seen.isEmpty()) return;
  const float scale = 0.92f * float(side) / std::max(seen.sizes().head<2>().maxCoeff(), 0.3f);
  Image<float> nearest(side, side, 1e9f);
  for (std::size_t c = 0; c < clouds.size(); ++c) {
    for (const Vec3& p : clouds[c]) {
      const Vec3 at = (scale * (axes * p - seen.center())).array() + float(side) / 2;
      for (int i = 0; i < 4 && box.contains(p); ++i) {
        const int x = int(at.x()) + i % 2, y = int(at.y()) + i / 2;
        if (!nearest.contains(x, y) || at.z() > nearest(x, y)) continue;
        nearest(x, y) = at.z();
        picture(corner.x() + x, corner.y() + y) = kCameraColors[c].second;
      }
    }
  }
}

Image<Rgb> draw(const Rig& rig, std::span<const DepthMap> maps) {
  constexpr int kSide = 900, kSlices = 3;
  const Eigen::Matrix3f upright = upright_from_world(up_direction(rig));
  Clouds clouds(rig.cameras.size());
  Box all;
  for (const DepthMap& map : maps) {
    for (const Vec3& point_m : measured_points(map, 1)) all.extend(clouds[map.camera].emplace_back(upright * point_m));
  }
  Image<Rgb> picture(2 * kSide + kSide / kSlices, kSide, {24, 24, 28});
  draw_tile(clouds, all, Eigen::Matrix3f{{1, 0, 0}, {0, -1, 0}, {0, 0, -1}}, {0, 0}, kSide, picture);
  draw_tile(clouds, all, Eigen::Matrix3f{{0, 0, -1}, {0, -1, 0}, {-1, 0, 0}}, {kSide, 0}, kSide, picture);
  for (int i = 0; i < kSlices; ++i) {
    Box slice = all;
    slice.min().y() += all.sizes().y() * (0.9f - 0.33f * float(i));
    slice.max().y() = slice.min().y() + 0.01f;
    draw_tile(clouds, slice, Eigen::Matrix3f{{1, 0, 0}, {0, 0, 1}, {0, -1, 0}}, {2 * kSide, i * kSide / kSlices},
              kSide / kSlices, picture);
  }
  return picture;
}

}  // namespace

RigCheck check_rig(FrameSource& source) {
  constexpr int kFrames = 5;
  const Rig& rig = source.rig();
  std::vector<FrameSet> frames = sample_depth(source, kFrames);
  for (const FrameSet& frame : frames) validate(frame, rig);
  const SubjectSegmenter stage(rig, frames);
  RigCheck check;
  std::vector<Moment> moments;
  std::vector<DepthMap> maps, shown;
  std::size_t misfits = 0;
  for (FrameSet& frame : frames) {
    for (std::size_t c = 0; c < frame.views.size(); ++c) {
      if (const auto doubt = implausible_depth(frame.views[c], rig.cameras[c])) throw Error("{}", *doubt);
    }
    stage.find_subjects(frame);
    prepare_views(frame, rig, maps);
    const Alignment alignment = check_alignment(maps, rig);
    if (alignment.misfit && 2 * ++misfits > frames.size()) check.misfit = alignment.misfit;
    moments.push_back(scan_maps(maps));
    if (maps.size() > shown.size()) shown = maps;
  }
  if (shown.empty())
    throw Error(
        "no camera sees a subject in the space that they share; expected somebody in the middle, and poses that are "
        "about right");
  for (const Agreement& agreement : measure_each(moments, poses_of(rig)))
    check.disagreement_m.push_back(agreement.gap_m);
  check.picture = draw(rig, shown);
  return check;
}

}  // namespace vrecon
