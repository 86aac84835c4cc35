#include "specular/scene.hpp"

#include <Eigen/Eigenvalues>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>

#include "core/statistics.hpp"
#include "specular/outline.hpp"

namespace vrecon::specular {
namespace {

constexpr int kMinPhotos = 6;

Vec3 ray_to_middle(const Photo& photo) {
  Eigen::Vector3d sum = Eigen::Vector3d::Zero();
  for (int y = 0; y < photo.coverage.height; ++y) {
    for (int x = 0; x < photo.coverage.width; ++x) sum += photo.coverage(x, y) * Eigen::Vector3d(x, y, 1);
  }
  return photo.camera.lens.ray(float(sum.x() / sum.z()), float(sum.y() / sum.z())).normalized();
}

/// The point nearest to the rays through the middles of the masks.
Eigen::Vector3d find_middle(std::span<const Photo> photos) {
  const Eigen::Vector3d first = photos[0].camera.world_from_camera.translation();
  Eigen::Matrix3d sum = Eigen::Matrix3d::Zero();
  Eigen::Vector3d pull = Eigen::Vector3d::Zero();
  for (const Photo& photo : photos) {
    const Eigen::Vector3d ray = photo.camera.world_from_camera.linear() * ray_to_middle(photo).cast<double>();
    const Eigen::Matrix3d across = Eigen::Matrix3d::Identity() - ray * ray.transpose();
    sum += across;
    pull += across * (photo.camera.world_from_camera.translation() - first);
  }
  if (!(sum.selfadjointView<Eigen::Lower>().eigenvalues().minCoeff() > 0.03 * double(photos.size()))) {
    throw Error(
        "all photos look the same way; expected a camera that moves around the object. The object and its "
        "surroundings must stay still: a turntable will not do");
  }
  return first + sum.inverse() * pull;
}

/// The distance from the origin of the farthest ray through the view's outline.
float reach_of(const View& view) {
  float reach = 0;
  for (const Vec2& p : trace_outline(view.inside_px)) {
    reach = std::max(reach, view.viewpoint.ray(p.x(), p.y()).normalized().cross(view.viewpoint.center_m).norm());
  }
  return reach;
}

}  // namespace

float View::inside_at(float x_px, float y_px) const {
  const float value = bilinear(inside_px, x_px, y_px);
  if (value > 0) return value;
  return value - std::max({0.0f, -x_px, -y_px, x_px - float(inside_px.width - 1), y_px - float(inside_px.height - 1)});
}

float View::inside(const Vec3& point, float margin_px) const {
  const Vec3 seen = viewpoint.project_unclipped(point);
  if (seen.z() > 0) return (inside_at(seen.x(), seen.y()) - margin_px) * seen.z() / viewpoint.lens.fx;
  // Beyond the lens model's field, the nearest border of the photo is judged as a pinhole would see it.
  const Vec3 local = viewpoint.rotation * (point - viewpoint.center_m);
  const float depth = std::max(local.z(), 1.0f);
  const Lens& lens = viewpoint.lens;
  return inside_at(lens.fx * local.x() / depth + lens.cx, lens.fy * local.y() / depth + lens.cy) * depth / lens.fx;
}

Scene::Scene(std::span<const Photo> photos) : views(photos.size()) {
  if (photos.size() < kMinPhotos || photos.size() > kMaxPhotos) {
    throw Error("there are {} photos with a pose; expected {} to {}, and about 30 for a good result", photos.size(),
                kMinPhotos, kMaxPhotos);
  }
  world_origin = find_middle(photos);
  std::vector<double> pixels;
  for (const Photo& photo : photos) {
    const Eigen::Vector3d middle = photo.camera.world_from_camera.inverse() * world_origin;
    if (!(middle.z() > 0.5 * middle.norm())) {
      throw Error(
          "{}: its camera does not face the point at which the masks meet; expected the poses of these photos, with "
          "camera axes as COLMAP or transforms.json has them",
          photo.camera.name);
    }
    pixels.push_back(middle.z() / photo.camera.lens.fx);
  }
  world_unit = quantile(pixels, 0.5f);

  std::vector<float> reaches(photos.size());
  parallel_for(std::ssize(photos), [&](std::int64_t i) {
    Eigen::Isometry3d pose = photos[i].camera.world_from_camera;
    pose.translation() = (pose.translation() - world_origin) / world_unit;
    views[i] = {&photos[i], Viewpoint(photos[i].camera.lens, pose.cast<float>()), distance_inside(photos[i].coverage)};
    reaches[i] = reach_of(views[i]);
  });
  radius = 1.3f * quantile(reaches, 0.9f);
}

void Scene::develop(float blur_px) {
  constexpr float kClipped = 0.98f;  // JPEG's ripples reach a little below white.
  parallel_for(std::ssize(views), [&](std::int64_t i) {
    View& view = views[i];
    const LinearImage& image = view.photo->image;
    const Vec3 scale = view.gain.cwiseInverse(), brightest = (kClipped * image.white * scale).cwiseMin(kBrightest);
    view.ceiling = tone_of(brightest);
    view.tones = image.color;
    for (Vec3& pixel : view.tones.pixels) pixel = pixel.cwiseProduct(scale).cwiseMin(brightest);
    view.tones = blurred(view.tones, blur_px);
    for (Vec3& pixel : view.tones.pixels) pixel = tone_of(pixel);
  });
}

}  // namespace vrecon::specular
