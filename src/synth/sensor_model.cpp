#include "synth/sensor_model.hpp"

#include <algorithm>
#include <functional>

#include "synth/noise_field.hpp"

namespace vrecon {
namespace {

// Behind the subject there is a plain wall. It gives no depth, but flying pixels are drawn toward it.
constexpr float kWallM = 6;
constexpr Rgb kWallColor = {120, 124, 128};

/// What a flawless camera would see at one pixel.
struct TruePixel {
  float depth_m = 0;  ///< 0 off the subject.
  float incidence_rad = 0;
  float brightness = 0;  ///< The mean of the colour's channels, out of 255.
  Vec3 point_m = Vec3::Zero();
};

/// Returns the part of the image that can show the mesh, with a margin into which a mask can grow.
Eigen::AlignedBox2i covered_pixels(const Mesh& mesh, const Viewpoint& viewpoint) {
  const Eigen::Vector2i margin_px = Eigen::Vector2i::Constant(12);
  const Eigen::AlignedBox2i image(Eigen::Vector2i::Zero(),
                                  Eigen::Vector2i(viewpoint.lens.width - 1, viewpoint.lens.height - 1));
  Eigen::AlignedBox2i box;
  for (const Vec3& vertex : mesh.vertices) {
    const Vec3 projected = viewpoint.project_unclipped(vertex);
    if (projected.z() == 0) return image;  // The faces of a vertex that cannot be projected may show anywhere.
    const Eigen::Vector2i pixel = floor_int(projected).head<2>();
    box.extend(pixel - margin_px).extend(pixel + margin_px);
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

/// Returns Gaussian noise of standard deviation 1, smoothed by a separable Gaussian filter of width `blur_px`.
Image<float> noise_image(int width, int height, float blur_px, Random& random) {
  const int radius = static_cast<int>(std::ceil(2 * blur_px));
  const float sigma_px = std::max(blur_px, 0.01f);
  const auto offsets_px = Eigen::ArrayXf::LinSpaced(2 * radius + 1, float(-radius), float(radius));
  Eigen::ArrayXf taps = (-0.5f * (offsets_px / sigma_px).square()).exp();
  taps /= taps.matrix().norm();  // Taps of unit length keep the variance.

  // The arrays are indexed by x and then y, which is how an Image lies in memory.
  Eigen::ArrayXXf white(width + 2 * radius, height + 2 * radius);
  for (float& value : white.reshaped()) value = random.normal();
  Eigen::ArrayXXf blurred_in_x = Eigen::ArrayXXf::Zero(width, white.cols());
  for (int i = 0; i < taps.size(); ++i) blurred_in_x += taps[i] * white.middleRows(i, width);
  Image<float> result(width, height);
  for (int i = 0; i < taps.size(); ++i) {
    Eigen::ArrayXXf::Map(result.pixels.data(), width, height) += taps[i] * blurred_in_x.middleCols(i, height);
  }
  return result;
}

/// Returns the standard deviation of a pixel's depth. With z in metres and s = (angle / (pi / 2 - angle))^2, it is
///
///     1.5 - 0.5 z + 0.3 z^2 + 0.1 z^1.5 s  millimetres for time of flight, and  0.8 z^2 (1 + 0.03 s)  for stereo.
///
/// The first law is from Fankhauser et al., "Kinect v2 for mobile robot navigation" (2015).
float noise_sigma_m(const SensorModel& sensor, const TruePixel& truth) {
  constexpr float kMaxAngleRad = 1.42f;  // The laws grow without bound toward a right angle.
  const float z = truth.depth_m;
  const float angle = std::min(truth.incidence_rad, kMaxAngleRad);
  const float slant = square(angle / (kPi / 2 - angle));
  const float sigma_mm = sensor.stereo ? 0.8f * z * z * (1 + 0.03f * slant)
                                       : 1.5f - 0.5f * z + 0.3f * z * z + 0.1f * z * std::sqrt(z) * slant;
  const float dark_factor = truth.brightness < 2 * sensor.dark_level ? 2.0f : 1.0f;
  return 1e-3f * sensor.noise_scale * sigma_mm * dark_factor;
}

/// If a pixel lies on a depth edge, returns the depth on the other side of its largest step. Otherwise returns 0.
float across_edge_m(const Image<TruePixel>& truth, int x, int y) {
  constexpr float kMinStepM = 0.04f;
  const float own_m = truth(x, y).depth_m;
  const float background_m = std::max(kWallM, own_m + 1);
  float other_m = own_m;
  for (const auto& [dx, dy] : {std::pair{1, 0}, {-1, 0}, {0, 1}, {0, -1}}) {
    if (!truth.contains(x + dx, y + dy)) continue;
    const float depth_m = truth(x + dx, y + dy).depth_m > 0 ? truth(x + dx, y + dy).depth_m : background_m;
    if (std::abs(depth_m - own_m) > std::abs(other_m - own_m)) other_m = depth_m;
  }
  return std::abs(other_m - own_m) > kMinStepM ? other_m : 0;
}

/// Tells whether any pixel of the image that lies within `radius_px` of (x, y) passes the test.
template <class T, class Test>
bool any_near(const Image<T>& image, int x, int y, float radius_px, const Test& test) {
  const int reach = static_cast<int>(radius_px);
  for (int dy = -reach; dy <= reach; ++dy) {
    for (int dx = -reach; dx <= reach; ++dx) {
      if (float(dx * dx + dy * dy) > square(radius_px) || !image.contains(x + dx, y + dy)) continue;
      if (test(image(x + dx, y + dy))) return true;
    }
  }
  return false;
}

/// Erodes the part of a mask that lies in `box`, and dilates it again.
void open_mask(Image<std::uint8_t>& mask, const Eigen::AlignedBox2i& box, float radius_px) {
  for (const std::uint8_t spreading : {std::uint8_t{0}, std::uint8_t{255}}) {
    const Image<std::uint8_t> before = mask;
    const auto spreads = [&](std::uint8_t value) { return value == spreading; };
    for (int y = box.min().y(); y <= box.max().y(); ++y) {
      for (int x = box.min().x(); x <= box.max().x(); ++x) {
        if (mask(x, y) != spreading && any_near(before, x, y, radius_px, spreads)) mask(x, y) = spreading;
      }
    }
  }
}

/// The errors of one camera in one frame. Pixels are counted within `truth`, whose first one is `corner_px` of the
/// image.
class SensorErrors {
 public:
  /// `per_camera` draws the errors that stay the same in every frame, and `per_frame` draws the others. The order of
  /// the members fixes the order of the draws.
  SensorErrors(const SensorModel& sensor, const Lens& lens, const Image<TruePixel>& truth,
               const Eigen::Vector2i& corner_px, Random& per_camera, Random& per_frame)
      : sensor_(sensor),
        truth_(truth),
        corner_px_(corner_px),
        bias_(per_camera),
        lost_patches_(per_camera),
        speckle_(per_frame),
        wobble_(per_frame),
        bias_size_px_(lens.fx * per_camera.log_uniform(0.06f, 0.3f)),
        wobble_size_px_(0.05f * lens.fx),
        mask_shift_px_(sensor.mask_wobble_px * per_camera.normal3(0.5f).head<2>()),
        noise_(noise_image(truth.width, truth.height, sensor.noise_blur_px, per_frame)) {}

  /// Tells whether a pixel is in the mask, which is the true outline shifted, and grown or shrunk unevenly.
  bool is_masked(int x, int y) const {
    float growth_px = sensor_.mask_growth_px;
    if (sensor_.mask_wobble_px > 0)
      growth_px += 0.6f * sensor_.mask_wobble_px * wobble_(in_image(x, y) / wobble_size_px_);
    const int from_x = std::clamp(x + round_int(mask_shift_px_.x()), 0, truth_.width - 1);
    const int from_y = std::clamp(y + round_int(mask_shift_px_.y()), 0, truth_.height - 1);
    const auto on_subject = [](const TruePixel& pixel) { return pixel.depth_m > 0; };
    if (growth_px >= 0) return any_near(truth_, from_x, from_y, growth_px, on_subject);
    return !any_near(truth_, from_x, from_y, -growth_px, std::not_fn(on_subject));
  }

  /// Returns the depth that the camera measures at a pixel, or 0 if it measures none.
  float measure_m(int x, int y, Random& random) const {
    const TruePixel& truth = truth_(x, y);
    if (truth.depth_m == 0 || is_lost(truth, random)) return 0;
    float depth_m = truth.depth_m + noise_sigma_m(sensor_, truth) * noise_(x, y) +
                    sensor_.bias_m * bias_(in_image(x, y) / bias_size_px_) +
                    sensor_.edge_rounding_m * square(1 - std::cos(truth.incidence_rad));
    if (const float other_m = across_edge_m(truth_, x, y); other_m > 0) {
      if (random.chance(sensor_.edge_loss_rate)) return 0;
      // The square keeps most flying pixels near their own surface.
      if (random.chance(sensor_.flying_rate)) depth_m += square(random.uniform()) * (other_m - depth_m);
    }
    const float step = sensor_.disparity_step_per_m;
    return step > 0 ? 1 / (step * std::round(1 / (step * depth_m))) : depth_m;
  }

 private:
  Vec3 in_image(int x, int y) const { return {float(x + corner_px_.x()), float(y + corner_px_.y()), 0}; }

  /// Tells whether no light comes back: at a grazing angle, from a dark colour, or in a random patch.
  bool is_lost(const TruePixel& truth, Random& random) const {
    constexpr float kGrazingSpreadRad = 0.05f;
    constexpr float kSpeckleSizeM = 0.02f, kPatchSizeM = 0.12f;

    if (truth.incidence_rad + random.normal(kGrazingSpreadRad) > sensor_.grazing_rad) return true;
    if (sensor_.dark_level == 0 && sensor_.patch_loss == 0) return false;
    // Speckle frays the borders of both kinds of hole.
    const float speckle = speckle_(truth.point_m / kSpeckleSizeM);
    const float signal = truth.brightness * (std::cos(truth.incidence_rad) + 0.4f) * (1 + 0.25f * speckle);
    if (signal < sensor_.dark_level) return true;
    // A patch is where the noise is above a threshold of 1.4 to 2.6 standard deviations.
    const float threshold = 2.6f - 1.2f * sensor_.patch_loss;
    return sensor_.patch_loss > 0 && lost_patches_(truth.point_m / kPatchSizeM) + 0.3f * speckle > threshold;
  }

  const SensorModel& sensor_;
  const Image<TruePixel>& truth_;
  Eigen::Vector2i corner_px_;
  NoiseField bias_, lost_patches_, speckle_, wobble_;
  float bias_size_px_, wobble_size_px_;
  Vec2 mask_shift_px_;
  Image<float> noise_;
};

}  // namespace

SensorModel SensorModel::perfect() {
  return {.noise_scale = 0, .bias_m = 0, .flying_rate = 0, .edge_loss_rate = 0, .grazing_rad = 3};
}

SensorModel SensorModel::stereo_camera() {
  return {.stereo = true, .noise_blur_px = 1.8f, .bias_m = 0.0015f, .flying_rate = 0.1f, .edge_loss_rate = 0.6f};
}

SensorModel SensorModel::random(Random& random) {
  SensorModel sensor;
  sensor.stereo = random.chance(0.18f);
  sensor.noise_scale = random.log_uniform(0.45f, 1.6f);
  sensor.noise_blur_px = sensor.stereo ? random.uniform(1, 2.2f) : random.uniform(0, 1.1f);
  sensor.bias_m = random.uniform(0, 0.0012f);
  sensor.flying_rate = random.uniform(0, 0.6f);
  sensor.edge_loss_rate = random.uniform(0, 0.8f);
  sensor.grazing_rad = random.uniform(1.22f, 1.5f);
  if (random.chance(0.4f)) sensor.dark_level = random.uniform(10, 45);
  if (random.chance(0.3f)) sensor.patch_loss = random.uniform();
  if (sensor.stereo && random.chance(0.35f)) {
    sensor.disparity_step_per_m = random.uniform(0.001f, 0.003f);
    sensor.noise_scale *= 0.6f;
  }
  if (!sensor.stereo && random.chance(0.25f)) sensor.edge_rounding_m = random.uniform(0, 0.012f);
  return sensor;
}

View record(const Mesh& mesh, const RayScene& scene, const Camera& camera, const SensorModel& sensor,
            std::uint32_t camera_seed, Random& random) {
  const Lens& lens = camera.depth;
  const Viewpoint viewpoint = camera.depth_viewpoint();
  View view{.depth = {lens.width, lens.height},
            .mask = {lens.width, lens.height},
            .color = {camera.color_lens().width, camera.color_lens().height, kWallColor}};
  if (camera.color) {
    trace(scene, camera.color_viewpoint(), covered_pixels(mesh, camera.color_viewpoint()),
          [&](int x, int y, const Vec3&, const RayScene::Hit& hit) { view.color(x, y) = to_rgb(color_at(mesh, hit)); });
  }

  const Eigen::AlignedBox2i box = covered_pixels(mesh, viewpoint);
  if (box.isEmpty()) return view;
  const int left = box.min().x(), top = box.min().y();
  Image<TruePixel> truth(box.sizes().x() + 1, box.sizes().y() + 1);
  trace(scene, viewpoint, box, [&](int x, int y, const Vec3& ray, const RayScene::Hit& hit) {
    const Vec3 color = color_at(mesh, hit);
    const float cosine = std::abs(mesh.area_vector(mesh.faces[hit.face]).normalized().dot(ray.normalized()));
    truth(x - left, y - top) = {.depth_m = hit.distance,
                                .incidence_rad = std::acos(std::min(cosine, 1.0f)),
                                .brightness = color.mean(),
                                .point_m = viewpoint.center_m + hit.distance * ray};
    if (!camera.color) view.color(x, y) = to_rgb(color);
  });

  constexpr float kMaxDepthUnits = 65534;
  Random per_camera(camera_seed);
  const SensorErrors errors(sensor, lens, truth, box.min(), per_camera, random);
  for (int y = 0; y < truth.height; ++y) {
    for (int x = 0; x < truth.width; ++x) {
      view.mask(x + left, y + top) = errors.is_masked(x, y) ? 255 : 0;
      const float units = errors.measure_m(x, y, random) / camera.depth_unit_m;
      if (units > 0 && units < kMaxDepthUnits)
        view.depth(x + left, y + top) = static_cast<std::uint16_t>(round_int(units));
    }
  }
  if (sensor.mask_opening_px >= 1) open_mask(view.mask, box, sensor.mask_opening_px);
  return view;
}

}  // namespace vrecon
