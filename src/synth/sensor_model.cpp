#include "synth/sensor_model.hpp"

#include <algorithm>
#include <vrecon/core/error.hpp>

#include "synth/noise_field.hpp"

namespace vrecon {
namespace {

constexpr float kWallM = 6;  ///< How far away the room behind the subject is.
constexpr Rgb kWallColor = {120, 124, 128};

/// What a flawless camera would see at one pixel.
struct Truth {
  float depth_m = 0;  ///< 0 off the subject.
  float incidence_rad = 0;
  float brightness = 0;
  Vec3 point_m = Vec3::Zero();
};

Eigen::AlignedBox2i covered_pixels(const Mesh& mesh, const Viewpoint& viewpoint) {
  const Eigen::AlignedBox2i image(Eigen::Vector2i::Zero(),
                                  Eigen::Vector2i(viewpoint.lens.width - 1, viewpoint.lens.height - 1));
  Eigen::AlignedBox2i box;
  for (const Vec3& vertex : mesh.vertices) {
    const Vec3 seen = viewpoint.project_unclipped(vertex);
    if (seen.z() == 0) return image;
    const Eigen::Vector2i pixel = floor_int(seen).head<2>();
    box.extend(pixel - Eigen::Vector2i::Constant(12)).extend(pixel + Eigen::Vector2i::Constant(12));
  }
  return box.intersection(image);
}

Vec3 color_at(const Mesh& mesh, const RayScene::Hit& hit) {
  if (mesh.colors.empty()) return to_vec(kUnpaintedColor);
  Vec3 color = Vec3::Zero();
  for (int i = 0; i < 3; ++i) color += hit.weights[i] * to_vec(mesh.colors[mesh.faces[hit.face][i]]);
  return color;
}

/// Calls `visit(x, y, ray, hit)` for each pixel of `box` that sees the mesh.
template <class Visit>
void trace(const RayScene& scene, const Viewpoint& viewpoint, const Eigen::AlignedBox2i& box, const Visit& visit) {
  for (int y = box.min().y(); y <= box.max().y(); ++y) {
    for (int x = box.min().x(); x <= box.max().x(); ++x) {
      const Vec3 ray = viewpoint.ray(float(x), float(y));
      if (const auto hit = scene.cast(viewpoint.center_m, ray)) visit(x, y, ray, *hit);
    }
  }
}

/// Noise of standard deviation 1, smoothed over `blur_px`.
Image<float> noise_image(int width, int height, float blur_px, Random& random) {
  const int radius = static_cast<int>(std::ceil(2 * blur_px));
  Eigen::ArrayXf taps =
      (-0.5f *
       (Eigen::ArrayXf::LinSpaced(2 * radius + 1, float(-radius), float(radius)) / std::max(blur_px, 0.01f)).square())
          .exp();
  taps /= taps.matrix().norm();
  Eigen::ArrayXXf white(width + 2 * radius, height + 2 * radius), rows = Eigen::ArrayXXf::Zero(width, white.cols());
  for (float& value : white.reshaped()) value = random.normal();
  Image<float> result(width, height);
  for (int i = 0; i < taps.size(); ++i) rows += taps[i] * white.middleRows(i, width);
  for (int i = 0; i < taps.size(); ++i)
    Eigen::ArrayXXf::Map(result.pixels.data(), width, height) += taps[i] * rows.middleCols(i, height);
  return result;
}

/// The time-of-flight law is from Fankhauser et al., "Kinect v2 for mobile robot navigation" (2015).
float noise_sigma_m(const SensorModel& sensor, const Truth& truth) {
  const float z = truth.depth_m, angle = std::min(truth.incidence_rad, 1.42f);
  const float slant = square(angle / (kPi / 2 - angle));
  const float mm = sensor.stereo ? 0.8f * z * z * (1 + 0.03f * slant)
                                 : 1.5f - 0.5f * z + 0.3f * z * z + 0.1f * z * std::sqrt(z) * slant;
  return 1e-3f * sensor.noise_scale * mm * (truth.brightness < 2 * sensor.dark_level ? 2.0f : 1.0f);
}

/// Whether no light comes back: at a grazing angle, from a dark colour, or in a random patch.
bool is_lost(const Truth& t, const SensorModel& sensor, const NoiseField& patches, const NoiseField& speckle,
             Random& random) {
  if (t.incidence_rad + random.normal(0.05f) > sensor.grazing_rad) return true;
  if (sensor.dark_level == 0 && sensor.patch_loss == 0) return false;
  const float grain = speckle(t.point_m / 0.02f);
  if (t.brightness * (std::cos(t.incidence_rad) + 0.4f) * (1 + 0.25f * grain) < sensor.dark_level) return true;
  return sensor.patch_loss > 0 && patches(t.point_m / 0.12f) + 0.3f * grain > 2.6f - 1.2f * sensor.patch_loss;
}

/// The depth on the other side of the largest step next to a pixel; 0 if there is no step.
float across_edge_m(const Image<Truth>& truth, int x, int y) {
  const float own_m = truth(x, y).depth_m;
  float other_m = own_m;
  for (const auto& [dx, dy] : {std::pair{1, 0}, {-1, 0}, {0, 1}, {0, -1}}) {
    if (!truth.contains(x + dx, y + dy)) continue;
    const float depth_m =
        truth(x + dx, y + dy).depth_m > 0 ? truth(x + dx, y + dy).depth_m : std::max(kWallM, own_m + 1);
    if (std::abs(depth_m - own_m) > std::abs(other_m - own_m)) other_m = depth_m;
  }
  return std::abs(other_m - own_m) > 0.04f ? other_m : 0;
}

/// Whether any pixel within `radius_px` of (x, y) is on the subject or, if that is wanted, off it.
bool any_near(const Image<Truth>& truth, int x, int y, float radius_px, bool wanted_on_subject) {
  const int reach = static_cast<int>(radius_px);
  for (int dy = -reach; dy <= reach; ++dy) {
    for (int dx = -reach; dx <= reach; ++dx) {
      if (float(dx * dx + dy * dy) > square(radius_px) || !truth.contains(x + dx, y + dy)) continue;
      if ((truth(x + dx, y + dy).depth_m > 0) == wanted_on_subject) return true;
    }
  }
  return false;
}

}  // namespace

SensorModel SensorModel::perfect() {
  return {.noise_scale = 0, .bias_m = 0, .flying_rate = 0, .edge_loss_rate = 0, .grazing_rad = 3};
}

SensorModel SensorModel::stereo_camera() {
  return {.stereo = true, .noise_blur_px = 1.8f, .bias_m = 0.0015f, .flying_rate = 0.1f, .edge_loss_rate = 0.6f};
}

SensorModel SensorModel::random(Random& random) {
  SensorModel sensor;
  sensor.stereo = random.chance(0.1f);
  sensor.noise_scale = random.log_uniform(0.45f, 1.6f);
  sensor.noise_blur_px = sensor.stereo ? random.uniform(1, 2.2f) : random.uniform(0, 1.1f);
  sensor.bias_m = random.uniform(0, 0.0012f);
  sensor.flying_rate = random.uniform(0, 0.6f);
  sensor.edge_loss_rate = random.uniform(0, 0.8f);
  sensor.grazing_rad = random.uniform(1.22f, 1.5f);
  if (random.chance(0.4f)) sensor.dark_level = random.uniform(10, 45);
  if (random.chance(0.3f)) sensor.patch_loss = random.uniform();
  return sensor;
}

View record(const Mesh& mesh, const RayScene& scene, const Camera& camera, const SensorModel& sensor,
            std::uint32_t camera_seed, Random& random) {
  const Lens& lens = camera.depth;
  const Viewpoint viewpoint = camera.depth_viewpoint();
  View view{{lens.width, lens.height},
            {lens.width, lens.height},
            {camera.color_lens().width, camera.color_lens().height, kWallColor}};
  if (camera.color) {
    trace(scene, camera.color_viewpoint(), covered_pixels(mesh, camera.color_viewpoint()),
          [&](int x, int y, const Vec3&, const RayScene::Hit& hit) { view.color(x, y) = to_rgb(color_at(mesh, hit)); });
  }
  const Eigen::AlignedBox2i box = covered_pixels(mesh, viewpoint);
  if (box.isEmpty()) return view;
  const int left = box.min().x(), top = box.min().y();
  Image<Truth> truth(box.sizes().x() + 1, box.sizes().y() + 1);
  trace(scene, viewpoint, box, [&](int x, int y, const Vec3& ray, const RayScene::Hit& hit) {
    const Vec3 color = color_at(mesh, hit);
    const float cosine = std::abs(mesh.area_vector(mesh.faces[hit.face]).normalized().dot(ray.normalized()));
    truth(x - left, y - top) = {hit.distance, std::acos(std::min(cosine, 1.0f)), color.mean(),
                                viewpoint.center_m + hit.distance * ray};
    if (!camera.color) view.color(x, y) = to_rgb(color);
  });

  Random fixed(camera_seed);
  const NoiseField bias(fixed), patches(fixed), speckle(random), wobble(random);
  const float bias_size_px = lens.fx * fixed.log_uniform(0.06f, 0.3f);
  const Vec2 mask_shift_px = sensor.mask_wobble_px * fixed.normal3(0.5f).head<2>();
  const Image<float> noise = noise_image(truth.width, truth.height, sensor.noise_blur_px, random);

  for (int y = 0; y < truth.height; ++y) {
    for (int x = 0; x < truth.width; ++x) {
      const Vec3 pixel(float(x + left), float(y + top), 0);
      float growth_px = sensor.mask_growth_px;
      if (sensor.mask_wobble_px > 0) growth_px += 0.6f * sensor.mask_wobble_px * wobble(pixel / (0.05f * lens.fx));
      const int from_x = std::clamp(x + round_int(mask_shift_px.x()), 0, truth.width - 1);
      const int from_y = std::clamp(y + round_int(mask_shift_px.y()), 0, truth.height - 1);
      const bool masked = growth_px >= 0 ? any_near(truth, from_x, from_y, growth_px, true)
                                         : !any_near(truth, from_x, from_y, -growth_px, false);
      view.mask(x + left, y + top) = masked ? 255 : 0;

      const Truth& t = truth(x, y);
      if (t.depth_m == 0 || is_lost(t, sensor, patches, speckle, random)) continue;
      float depth_m = t.depth_m + noise_sigma_m(sensor, t) * noise(x, y) + sensor.bias_m * bias(pixel / bias_size_px);
      if (const float other_m = across_edge_m(truth, x, y); other_m > 0) {
        if (random.chance(sensor.edge_loss_rate)) continue;
        if (random.chance(sensor.flying_rate)) depth_m += square(random.uniform()) * (other_m - depth_m);
      }
      const float steps = depth_m / camera.depth_unit_m;
      if (steps > 0 && steps < 65534) view.depth(x + left, y + top) = static_cast<std::uint16_t>(round_int(steps));
    }
  }
  return view;
}

void check_scene_size(const Box& box_m) {
  constexpr float kSmallestM = 0.02f, kLargestM = 5;
  if (const float size_m = box_m.sizes().maxCoeff(); !(size_m > kSmallestM && size_m <= kLargestM)) {
    throw Error("the scene is {:g} m across; expected metres, from {:g} to {:g}", size_m, kSmallestM, kLargestM);
  }
}

Rig make_ring(const Vec3& center_m, const RingOptions& options, Random& random) {
  if (options.cameras < 1 || options.cameras > kMaxCameras)
    throw Error("{} cameras were asked for; expected 1 to {}", options.cameras, kMaxCameras);
  Rig rig;
  rig.up = Vec3::UnitY();
  const float start_rad = random.uniform(0, 2 * kPi), loose = options.irregularity;
  for (int i = 0; i < options.cameras; ++i) {
    const float angle = start_rad + 2 * kPi * float(i) / float(options.cameras) + loose * random.uniform(-0.4f, 0.4f);
    const float radius_m = options.radius_m * (1 + loose * random.uniform(-0.15f, 0.25f));
    const float height_m = 0.25f + loose * random.uniform(-0.6f, 0.9f);
    const Vec3 eye = center_m + Vec3(radius_m * std::sin(angle), height_m, radius_m * std::cos(angle));
    const Vec3 target = center_m + random.normal3(0.1f * loose), up = Vec3::UnitY() + random.normal3(0.05f * loose);
    rig.cameras.push_back(
        {.name = fmt::format("cam{}", i), .world_from_depth = look_at(eye, target, up), .depth = options.lens});
  }
  return rig;
}

void miscalibrate(Rig& rig, const Vec3& subject_m, float error_m, Random& random) {
  for (Camera& camera : rig.cameras) {
    const Vec3 shift = random.normal3(error_m / 2);
    const Eigen::Quaternionf turn = random.turn(error_m / 0.8f);
    camera.world_from_depth =
        Eigen::Translation3f(subject_m + shift) * turn * Eigen::Translation3f(-subject_m) * camera.world_from_depth;
  }
}

}  // namespace vrecon
