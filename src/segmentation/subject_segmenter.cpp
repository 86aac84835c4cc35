#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/core/light.hpp>
#include <vrecon/core/parallel.hpp>

#include "core/statistics.hpp"
#include "segmentation/foreground_components.hpp"

namespace vrecon {
namespace {

constexpr float kLargestRadiusM = 6;

/// Undoing a lens is slow and its result smooth, so it is done at every fourth pixel.
Image<Vec2> rays_of(const Lens& lens) {
  constexpr int kStep = 4;
  Image<Vec2> coarse(lens.width / kStep + 2, lens.height / kStep + 2, Vec2::Zero()),
      rays(lens.width, lens.height, Vec2::Zero());
  for (int y = 0; y < coarse.height; ++y) {
    for (int x = 0; x < coarse.width; ++x) coarse(x, y) = lens.ray(float(kStep * x), float(kStep * y)).head<2>();
  }
  for (int y = 0; y < rays.height; ++y) {
    for (int x = 0; x < rays.width; ++x) rays(x, y) = bilinear(coarse, float(x) / kStep, float(y) / kStep);
  }
  return rays;
}

BackgroundModel make_backdrop(const Camera& camera, std::vector<RoomPlane> planes,
                              const std::optional<Plane>& world_floor, const Image<std::uint16_t>* empty_room) {
  const Lens& lens = camera.depth;
  BackgroundModel backdrop{
      rays_of(lens), {lens.width, lens.height, 1e9f}, {lens.width, lens.height}, {lens.width, lens.height}};
  const RoomPlane* floor = nullptr;
  if (world_floor) {
    const Pose& pose = camera.world_from_depth;
    const Plane expected(Vec3(pose.linear().transpose() * world_floor->normal()),
                         world_floor->signedDistance(pose.translation()));
    floor = find_floor(planes, expected.normal());
    // A camera that sees too little floor to find it takes the others' word, with room for an error in its pose.
    if (floor == nullptr && expected.offset() > 0.15f) floor = &planes.emplace_back(expected, 0, 0.006f, 0);
  }
  for (const RoomPlane& plane : planes) {
    // The floor is cut as closely as its noise allows, so that feet stay.
    const float clear_m = plane.plane.offset() - std::max(&plane == floor ? 0.006f : 0.04f, 3 * plane.noise_m);
    const Vec3 away = -plane.plane.normal();
    for (std::size_t i = 0; i < backdrop.rays.pixels.size(); ++i) {
      const float approach = away.dot(backdrop.rays.pixels[i].homogeneous());
      if (!(approach * backdrop.planes_m.pixels[i] > clear_m)) continue;
      backdrop.planes_m.pixels[i] = clear_m / approach;
      backdrop.answers.pixels[i] = std::uint8_t(clear_m < 0.9f * plane.reach_m * approach);
    }
  }
  for (std::size_t i = 0; empty_room != nullptr && i < empty_room->pixels.size(); ++i) {
    const float z = float(empty_room->pixels[i]) * camera.depth_unit_m;
    backdrop.answers.pixels[i] = std::uint8_t(z > 0);
    if (z < backdrop.planes_m.pixels[i]) backdrop.things_m.pixels[i] = z;
  }
  return backdrop;
}

void check(const StageOptions& options, const Rig& rig) {
  if (options.bounds_m &&
      !(options.bounds_m->sizes().minCoeff() > 0 && options.bounds_m->diagonal().norm() <= 2 * kLargestRadiusM)) {
    throw Error(
        "the bounds are no box, or too large; expected the low corner and then the high one, in metres, at most {:g} m "
        "apart",
        2 * kLargestRadiusM);
  }
  if (options.empty_room.empty()) return;
  for (std::size_t c = 0; c < rig.cameras.size(); ++c) {
    const Lens& lens = rig.cameras[c].depth;
    if (c >= options.empty_room.size() || options.empty_room[c].width != lens.width ||
        options.empty_room[c].height != lens.height) {
      throw Error("{}: the empty room has no depth image of {} x {} for this camera", rig.cameras[c].name, lens.width,
                  lens.height);
    }
  }
}

}  // namespace

Vec3 find_focus(const Rig& rig) {
  constexpr float kAheadM = 2, kAheadWeight = 0.01f;
  Eigen::Matrix3f sum = Eigen::Matrix3f::Zero();
  Vec3 pull = Vec3::Zero();
  for (const Camera& camera : rig.cameras) {
    const Vec3 axis = camera.world_from_depth.linear().col(2);
    const Eigen::Matrix3f weight = Eigen::Matrix3f::Identity() - (1 - kAheadWeight) * axis * axis.transpose();
    sum += weight;
    pull += weight * (camera.world_from_depth.translation() + kAheadM * axis);
  }
  return sum.inverse() * pull;
}

std::vector<Image<std::uint16_t>> steady_depth(const Rig& rig, std::span<const FrameSet> frames) {
  std::vector<Image<std::uint16_t>> images(rig.cameras.size());
  parallel_for(std::ssize(images), [&](std::int64_t c) {
    std::vector<const Image<std::uint16_t>*> given;
    for (const FrameSet& frame : frames) {
      if (!frame.views[c].depth.empty()) given.push_back(&frame.views[c].depth);
    }
    if (given.empty()) return;
    images[c] = {given[0]->width, given[0]->height};
    std::vector<std::uint16_t> values(given.size());
    for (std::size_t i = 0; i < images[c].pixels.size(); ++i) {
      std::ranges::transform(given, values.begin(), [i](const auto* image) { return image->pixels[i]; });
      images[c].pixels[i] = quantile(values, 0.5f);
    }
  });
  return images;
}

SubjectSegmenter::SubjectSegmenter(const Rig& rig, std::span<const FrameSet> frames, const StageOptions& options)
    : bounds_m_(options.bounds_m), backdrops_(rig.cameras.size()) {
  check(options, rig);
  const auto empty_room_of = [&](std::int64_t c) {
    return options.empty_room.empty() ? nullptr : &options.empty_room[c];
  };
  std::vector<std::vector<RoomPlane>> planes(rig.cameras.size());
  parallel_for(std::ssize(planes), [&](std::int64_t c) {
    const Image<std::uint16_t>* empty_room = empty_room_of(c);
    const auto first =
        std::ranges::find_if(frames, [c](const FrameSet& frame) { return !frame.views[c].depth.empty(); });
    if (empty_room != nullptr || first != frames.end()) {
      planes[c] = find_room_planes(empty_room != nullptr ? *empty_room : first->views[c].depth, rig.cameras[c]);
    }
  });
  floor_ = find_world_floor(rig, planes);
  parallel_for(std::ssize(planes), [&](std::int64_t c) {
    backdrops_[c] = make_backdrop(rig.cameras[c], planes[c], floor_, empty_room_of(c));
  });
  place(rig);
  if (options.empty_room.empty()) learn_furniture(frames);
}

void SubjectSegmenter::place(const Rig& rig) {
  const Vec3 up = floor_ ? Vec3(floor_->normal()) : up_direction(rig), side = up.unitOrthogonal();
  const Vec3 middle_m = bounds_m_ ? Vec3(bounds_m_->center()) : find_focus(rig);
  stage_from_world_.linear() << side.transpose(), up.transpose(), side.cross(up).transpose();
  stage_from_world_.translate(-middle_m);
  if (floor_) floor_y_m_ = -floor_->signedDistance(middle_m);
  set_poses(rig);

  std::vector<float> distances_m;
  int seeing = 0;
  for (const Camera& camera : rig_.cameras) {
    distances_m.push_back(camera.world_from_depth.translation().norm());
    seeing += int(camera.depth_viewpoint().project(Vec3::Zero()).z() > 0);
  }
  radius_m_ =
      bounds_m_ ? bounds_m_->diagonal().norm() / 2 : clamp(0.9f * quantile(distances_m, 0.5f), 1.2f, kLargestRadiusM);
  least_cameras_ = std::max(std::min(2, int(rig.cameras.size())), (7 * seeing + 9) / 10);
}

void SubjectSegmenter::set_poses(const Rig& rig) {
  rig_ = rig;
  for (Camera& camera : rig_.cameras) camera.world_from_depth = stage_from_world_ * camera.world_from_depth;
}

void SubjectSegmenter::learn_furniture(std::span<const FrameSet> frames) {
  std::vector<std::optional<ForegroundComponents>> found(frames.size());
  parallel_for(std::ssize(frames),
               [&](std::int64_t f) { found[f].emplace(*this, frames[f]).sort_out_furniture(frames, f); });
  for (std::size_t f = 0; f < frames.size(); ++f) {
    if (const std::optional<ForegroundComponents>& parts = found[f]) learn_furniture(*parts, frames[f]);
  }
}

void SubjectSegmenter::learn_furniture(const ForegroundComponents& found, const FrameSet& frame) {
  for (const ForegroundComponents::Part& part : found.parts) {
    const Vec3 middle_m = stage_from_world_.inverse() * part.box_m.center();
    const bool known =
        std::ranges::any_of(furniture_m_, [&](const Vec3& other_m) { return (other_m - middle_m).norm() < 0.3f; });
    if (part.doubtful && !known) furniture_m_.push_back(middle_m);
  }
  furnished_.resize(found.cell_count());
  for (std::size_t c = 0; c < frame.views.size(); ++c) {
    for (const ForegroundComponents::Point& point : found.points[c]) {
      const int part = found.part_at(point.place_m);
      if (part < 0 || !found.parts[part].furniture) continue;
      furnished_[found.cell_of(point.place_m)] = true;
      backdrops_[c].things_m.pixels[point.pixel] =
          float(frame.views[c].depth.pixels[point.pixel]) * rig_.cameras[c].depth_unit_m;
    }
  }
}

void SubjectSegmenter::find_subjects(FrameSet& frame) const {
  const ForegroundComponents found(*this, frame);
  parallel_for(std::ssize(frame.views), [&](std::int64_t c) {
    View& view = frame.views[c];
    if (view.depth.empty() || !view.mask.empty()) return;
    view.mask = {view.depth.width, view.depth.height};
    std::vector<Vec3> elsewhere_m;
    for (int other = 0; other < std::ssize(frame.views); ++other) {
      for (const ForegroundComponents::Point& point : found.points[other]) {
        if (!found.is_kept(point.place_m)) continue;
        if (other == c) view.mask.pixels[point.pixel] = 255;
        if (other != c && point.solid) elsewhere_m.push_back(point.place_m);
      }
    }
    complete_mask(view, rig_.cameras[c], backdrops_[c], elsewhere_m);
  });
}

}  // namespace vrecon
