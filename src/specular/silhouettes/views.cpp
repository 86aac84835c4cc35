#include <Eigen/Eigenvalues>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/geometry/texture.hpp>
#include <vrecon/specular/views.hpp>

#include "core/statistics.hpp"
#include "specular/silhouettes/outline.hpp"
#include "specular/silhouettes/view_corrections.hpp"

namespace vrecon::specular {
namespace {

constexpr int kMinPhotos = 6;

/// Returns the unit ray through the centroid of the photo's mask, in the camera's axes.
Vec3 ray_through_centroid(const Photo& photo) {
  Eigen::Vector3d sum = Eigen::Vector3d::Zero();
  for (int y = 0; y < photo.coverage.height; ++y) {
    for (int x = 0; x < photo.coverage.width; ++x) sum += photo.coverage(x, y) * Eigen::Vector3d(x, y, 1);
  }
  return photo.camera.lens.ray(float(sum.x() / sum.z()), float(sum.y() / sum.z())).normalized();
}

/// Returns the point with the least sum of squared distances from the rays through the masks' centroids.
Eigen::Vector3d triangulate_center(std::span<const Photo* const> photos) {
  // The Hessian's least eigenvalue, per photo, is the mean squared sine of the rays' angles from their common axis.
  // This bound asks for a spread of about 10 degrees.
  constexpr double kMinRaySpread = 0.03;

  // Positions are taken relative to the first camera, since the world's origin may be very far away.
  const Eigen::Vector3d first_camera = photos[0]->camera.world_from_camera.translation();
  Eigen::Matrix3d hessian = Eigen::Matrix3d::Zero();
  Eigen::Vector3d rhs = Eigen::Vector3d::Zero();
  for (const Photo* photo : photos) {
    const Eigen::Vector3d ray = photo->camera.world_from_camera.linear() * ray_through_centroid(*photo).cast<double>();
    const Eigen::Matrix3d across_ray = Eigen::Matrix3d::Identity() - ray * ray.transpose();
    hessian += across_ray;
    rhs += across_ray * (photo->camera.world_from_camera.translation() - first_camera);
  }
  if (!(hessian.selfadjointView<Eigen::Lower>().eigenvalues().minCoeff() > kMinRaySpread * double(photos.size()))) {
    throw Error(
        "all photos look the same way; expected a camera that moves around the object. The object and its "
        "surroundings must stay still: a turntable will not do");
  }
  return first_camera + hessian.inverse() * rhs;
}

/// Returns the median size of a pixel at the object's centre, in the world's units. Throws if a camera faces away.
double median_pixel_size(std::span<const Photo* const> photos, const Eigen::Vector3d& center) {
  constexpr double kMinCosine = 0.5;  // The centre must lie within 60 degrees of each optical axis.
  std::vector<double> pixel_sizes;
  for (const Photo* photo : photos) {
    const Eigen::Vector3d in_camera = photo->camera.world_from_camera.inverse() * center;
    if (!(in_camera.z() > kMinCosine * in_camera.norm())) {
      throw Error(
          "{}: its camera does not face the point at which the masks meet; expected the poses of these photos, with "
          "camera axes as COLMAP or transforms.json has them",
          photo->camera.name);
    }
    pixel_sizes.push_back(in_camera.z() / photo->camera.lens.fx);
  }
  return quantile(pixel_sizes, 0.5f);
}

/// Returns the object's radius as one view sees it: the greatest distance of a ray through the outline from the origin.
float apparent_radius(const MaskedView& view) {
  float radius = 0;
  for (const Vec2& p : trace_outline(view.inside_px)) {
    const Vec3 ray = view.viewpoint.ray(p.x(), p.y()).normalized();
    radius = std::max(radius, ray.cross(view.viewpoint.center_m).norm());
  }
  return radius;
}

/// A crop has a margin around the mask, so the mask can touch its side only at the photo's border.
Eigen::AlignedBox2f find_known_part(const Image<float>& coverage) {
  constexpr float kEndless = 1e9f;
  const auto mask = Eigen::ArrayXXf::Map(coverage.pixels.data(), coverage.width, coverage.height);
  const int right = coverage.width - 1, bottom = coverage.height - 1;
  const auto touches = [](const auto& border) { return (border > 0.5f).any(); };
  return {
      Vec2(touches(mask.row(0)) ? 0 : -kEndless, touches(mask.col(0)) ? 0 : -kEndless),
      Vec2(touches(mask.row(right)) ? float(right) : kEndless, touches(mask.col(bottom)) ? float(bottom) : kEndless)};
}

}  // namespace

float MaskedView::distance_inside_mask(float x_px, float y_px) const {
  const float distance = bilinear(inside_px, x_px, y_px);
  if (distance > 0) return distance;
  const float beyond_border =
      std::max({0.0f, -x_px, -y_px, x_px - float(inside_px.width - 1), y_px - float(inside_px.height - 1)});
  const Vec2 position(x_px, y_px);
  const float beyond_known = (known_px.min() - position).cwiseMax(position - known_px.max()).maxCoeff();
  return std::max(distance - beyond_border, beyond_known);
}

Vec2 MaskedView::inward_direction(float x_px, float y_px) const {
  const Vec2 gradient(distance_inside_mask(x_px + 1, y_px) - distance_inside_mask(x_px - 1, y_px),
                      distance_inside_mask(x_px, y_px + 1) - distance_inside_mask(x_px, y_px - 1));
  return gradient.normalized();
}

float MaskedView::distance_inside_cone(const Vec3& point, float margin_px) const {
  const Lens& lens = viewpoint.lens;
  const Vec3 projected = viewpoint.project_unclipped(point);
  if (projected.z() > 0) {
    return (distance_inside_mask(projected.x(), projected.y()) - margin_px) * projected.z() / lens.fx;
  }
  // The point is beyond the lens model's field, so it is projected as a pinhole camera would project it.
  const Vec3 in_camera = viewpoint.rotation * (point - viewpoint.center_m);
  const float depth = std::max(in_camera.z(), 1.0f);
  const float x_px = lens.fx * in_camera.x() / depth + lens.cx;
  const float y_px = lens.fy * in_camera.y() / depth + lens.cy;
  return distance_inside_mask(x_px, y_px) * depth / lens.fx;
}

Viewpoint Views::viewpoint_of(const PosedCamera& camera) const {
  Eigen::Isometry3d scene_from_camera = camera.world_from_camera;
  scene_from_camera.translation() = (scene_from_camera.translation() - world_origin) / world_unit;
  return {camera.lens, scene_from_camera.cast<float>()};
}

Eigen::Vector3d Views::mesh_origin() const {
  constexpr double kMaxDistance = 1e5;  // At this many scene units, floats are a hundredth of a unit apart.
  if (world_origin.norm() > kMaxDistance * world_unit) return world_origin;
  return Eigen::Vector3d::Zero();
}

Mesh Views::to_world(Mesh mesh) const {
  const Eigen::Vector3d offset = world_origin - mesh_origin();
  for (Vec3& p : mesh.vertices) p = (world_unit * p.cast<double>() + offset).cast<float>();
  return mesh;
}

Mesh Views::to_scene(Mesh mesh) const {
  const Eigen::Vector3d offset = world_origin - mesh_origin();
  for (Vec3& p : mesh.vertices) p = ((p.cast<double>() - offset) / world_unit).cast<float>();
  return mesh;
}

void validate(const Views& views, const Mesh& mesh) {
  constexpr float kMaxRadii = 3, kMinRadii = 0.05f;
  constexpr int kMinViews = kMinPhotos - 1;  // Of the fewest photos, one may have been outvoted.
  if (views.of_object.size() < kMinViews || views.of_object.size() > kMaxPhotos)
    throw Error("there are {} views; expected {} to {}", views.of_object.size(), kMinViews, kMaxPhotos);
  if (mesh.faces.empty()) throw Error("the mesh has no faces");
  const auto is_near = [&](const Vec3& p) { return p.norm() < kMaxRadii * views.radius; };
  if (!std::ranges::all_of(mesh.vertices, is_near) || bounds(mesh).diagonal().norm() < kMinRadii * views.radius) {
    throw Error(
        "the mesh is not in the scene's coordinates, where the object lies within {:.0f} of the origin; to_scene "
        "converts one from the world's",
        views.radius);
  }
  vrecon::validate(mesh);
}

Views place_views(std::span<const Photo> photos, const ViewOptions& options) {
  std::vector<const Photo*> of_object, of_room;
  for (const Photo& photo : photos) (photo.shows_object() ? of_object : of_room).push_back(&photo);
  if (of_object.size() < kMinPhotos || of_object.size() > kMaxPhotos) {
    throw Error("there are {} photos with a pose{}; expected {} to {}, and about 30 for a good result",
                of_object.size(), of_room.empty() ? "" : " and a mask that is not all black", kMinPhotos, kMaxPhotos);
  }
  Views views{.of_object = std::vector<MaskedView>(of_object.size()), .world_origin = triangulate_center(of_object)};
  views.world_unit = median_pixel_size(of_object, views.world_origin);
  for (const Photo* photo : of_room)
    views.of_room.push_back({.photo = photo, .viewpoint = views.viewpoint_of(photo->camera)});

  std::vector<float> apparent_radii(of_object.size());
  parallel_for(std::ssize(of_object), [&](std::int64_t i) {
    const Photo& photo = *of_object[i];
    views.of_object[i] = {.photo = &photo,
                          .viewpoint = views.viewpoint_of(photo.camera),
                          .inside_px = signed_distance_field(photo.coverage),
                          .known_px = find_known_part(photo.coverage)};
    apparent_radii[i] = apparent_radius(views.of_object[i]);
  });
  // A quantile ignores the few masks that may have stray marks, and the padding makes up for what it misses.
  constexpr float kRadiusQuantile = 0.9f;
  constexpr float kRadiusPadding = 1.3f;
  views.radius = kRadiusPadding * quantile(apparent_radii, kRadiusQuantile);

  if (options.outvote_masks) views.outvoted_photos = remove_outvoted_views(views);
  if (options.refine_poses) views.pose_correction_rad = refine_poses(views);
  return views;
}

}  // namespace vrecon::specular
